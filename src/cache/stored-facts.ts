import { keyOf, type Store } from '../kube/store.ts';
import type { ClaimUser } from '../policy/fsgroup/claim-user.ts';
import type {
  Claim,
  ClaimHistory,
  CsiDriver,
  PersistentVolume,
  StorageClass,
  VolumeFacts,
} from '../policy/fsgroup/model.ts';
import type { Paas, PaasConfig, PaasFacts, PaasNsRef } from '../policy/tenancy/model.ts';
import type { ItemOf, KindName, Namespace } from './kinds.ts';

/** Answers a policy's questions from stores, whether those are cached or were read for one request. */
export abstract class StoredFacts implements PaasFacts, VolumeFacts {
  namespace(name: string): Namespace | undefined {
    return this.storeWith('namespaces', name).get(name);
  }

  paas(name: string): Paas | undefined {
    return this.storeWith('paas', name).get(name);
  }

  /** Only the operator marks a PaasConfig as active. If none is marked, a cluster's only PaasConfig counts. */
  activeConfig(): PaasConfig | undefined {
    const configs = this.storeWith('paasConfigs');
    return configs.find('active')[0] ?? (configs.size === 1 ? configs.values()[0] : undefined);
  }

  paasNsNamed(name: string, paas: string): readonly PaasNsRef[] {
    return this.storeWith('paasNs', name).find(`${paas}/${name}`);
  }

  paasNsIn(namespace: string): readonly PaasNsRef[] {
    return this.storeWith('paasNs', undefined, namespace).find(namespace);
  }

  hasPaasNs(paasNs: PaasNsRef): boolean {
    return this.storeWith('paasNs', paasNs.name, paasNs.namespace).get(keyOf(paasNs)) !== undefined;
  }

  claim(namespace: string, name: string): Claim | undefined {
    return this.storeWith('claims', name, namespace).get(keyOf({ namespace, name }));
  }

  persistentVolume(name: string): PersistentVolume | undefined {
    return this.storeWith('volumes', name).get(name);
  }

  volumesOpenTo(claim: Claim, className: string): readonly PersistentVolume[] {
    const volumes = this.storeWith('volumes');
    return [...volumes.find(keyOf(claim)), ...volumes.find(className)];
  }

  storageClasses(): readonly StorageClass[] {
    return this.storeWith('storageClasses').find('all');
  }

  csiDriver(name: string): CsiDriver | undefined {
    return this.storeWith('csiDrivers', name).get(name);
  }

  podsMounting(claim: Claim): readonly ClaimUser[] {
    const key = keyOf(claim);
    const among = (kind: 'pods' | 'pendingPods' | 'groupedPods'): readonly ClaimUser[] =>
      this.storeWith(kind, undefined, claim.namespace).find(key);
    return [...among('pods'), ...among('pendingPods'), ...among('groupedPods')];
  }

  abstract historyOf(claim: Claim): ClaimHistory | undefined;

  /** A store that has at least this kind's objects of this name and namespace. Undefined stands for any. */
  protected abstract storeWith<Name extends KindName>(
    kind: Name,
    name?: string,
    namespace?: string,
  ): Store<ItemOf<Name>>;
}
