import { keyOf, type Named, Store } from '../kube/store.ts';
import type { ClaimUser } from '../policy/fsgroup/claim-user.ts';
import type {
  Claim,
  ClaimHistory,
  CsiDriver,
  PersistentVolume,
  StorageClass,
  VolumeFacts,
} from '../policy/fsgroup/model.ts';
import { Hierarchy } from '../policy/tenancy/hierarchy.ts';
import type { Paas, PaasConfig, PaasFacts, PaasNsRef } from '../policy/tenancy/model.ts';
import { ClaimHistories } from './claim-history.ts';
import { type ItemOf, type KindName, type Namespace, termsOfPaasNs, termsOfPod, termsOfVolume } from './kinds.ts';

/** Facts held in memory, whether they came from a watch, a list or a file. */
export class Inventory implements PaasFacts, VolumeFacts {
  readonly stores: { [Name in KindName]: Store<ItemOf<Name>> } = {
    namespaces: new Store(),
    paas: new Store(),
    paasNs: new Store(termsOfPaasNs),
    paasConfigs: new Store(({ active }) => (active ? ['active'] : [])),
    claims: new Store(),
    volumes: new Store(termsOfVolume),
    storageClasses: new Store(() => ['all']),
    csiDrivers: new Store(),
    pods: new Store(termsOfPod),
    pendingPods: new Store<ItemOf<'pendingPods'>>(termsOfPod),
    groupedPods: new Store(termsOfPod),
  };
  /** Follows the stores. */
  readonly hierarchy = new Hierarchy(this);
  /** Empty unless watches feed it. */
  readonly histories = new ClaimHistories(this);

  constructor() {
    const { hierarchy, stores } = this;
    stores.namespaces.subscribe(({ item }) => hierarchy.forget(item.name));
    stores.paasNs.subscribe(({ item }) => hierarchy.forget(item.namespace));
    for (const store of [stores.paas, stores.paasConfigs]) {
      store.subscribe(() => hierarchy.forgetAll());
    }
  }

  /** For code that treats all kinds alike. It must store only what that kind's `read` returns. */
  storeOf(kind: KindName): Store<Named> {
    return this.stores[kind] as unknown as Store<Named>;
  }

  namespace(name: string): Namespace | undefined {
    return this.stores.namespaces.get(name);
  }

  paas(name: string): Paas | undefined {
    return this.stores.paas.get(name);
  }

  /** Only the operator marks a PaasConfig as active. If none is marked, a cluster's only PaasConfig counts. */
  activeConfig(): PaasConfig | undefined {
    const { paasConfigs } = this.stores;
    return paasConfigs.find('active')[0] ?? (paasConfigs.size === 1 ? paasConfigs.values()[0] : undefined);
  }

  paasNsNamed(name: string, paas: string): readonly PaasNsRef[] {
    return this.stores.paasNs.find(`${paas}/${name}`);
  }

  paasNsIn(namespace: string): readonly PaasNsRef[] {
    return this.stores.paasNs.find(namespace);
  }

  claim(namespace: string, name: string): Claim | undefined {
    return this.stores.claims.get(keyOf({ namespace, name }));
  }

  persistentVolume(name: string): PersistentVolume | undefined {
    return this.stores.volumes.get(name);
  }

  volumesOpenTo(claim: Claim, className: string): readonly PersistentVolume[] {
    return [...this.stores.volumes.find(keyOf(claim)), ...this.stores.volumes.find(className)];
  }

  storageClasses(): readonly StorageClass[] {
    return this.stores.storageClasses.find('all');
  }

  csiDriver(name: string): CsiDriver | undefined {
    return this.stores.csiDrivers.get(name);
  }

  podsMounting(claim: Claim): readonly ClaimUser[] {
    const { pods, pendingPods, groupedPods } = this.stores;
    const key = keyOf(claim);
    return [...pods.find(key), ...pendingPods.find(key), ...groupedPods.find(key)];
  }

  historyOf(claim: Claim): ClaimHistory | undefined {
    return this.histories.of(claim);
  }
}
