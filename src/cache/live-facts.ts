import type { Scope } from '../kube/resource.ts';
import { keyOf, type Named } from '../kube/store.ts';
import { isDnsSubdomain } from '../common/names.ts';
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
import { Inventory } from './inventory.ts';
import { type KindName, type Namespace, POD_KINDS } from './kinds.ts';

export interface Query extends Scope {
  kind: KindName;
}

/** `as-cached` if the API server has confirmed what the cache holds. */
export type Answer = Named[] | 'as-cached';

export function keyOfQuery({ kind, namespace = '', name = '' }: Query): string {
  return `${kind}/${namespace}/${name}`;
}

/**
 * Facts for one request, as the API server has them now. What has not been read yet is answered from the cache and
 * noted as wanted, so one run of a policy finds all that it is likely to need, to be read side by side.
 */
export class LiveFacts implements PaasFacts, VolumeFacts {
  private readonly live = new Inventory();
  private readonly answers = new Map<string, Answer>();
  private readonly wanted = new Map<string, Query>();

  constructor(
    private readonly cached: Inventory,
    private readonly arePodsWatched = false,
  ) {}

  /** What was asked since the last call and is not confirmed yet. */
  takeWanted(): Query[] {
    const queries = [...this.wanted.values()];
    this.wanted.clear();
    return queries;
  }

  learn(query: Query, answer: Answer): void {
    this.answers.set(keyOfQuery(query), answer);
    if (answer !== 'as-cached') for (const item of answer) this.live.storeOf(query.kind).set(item);
  }

  namespace(name: string): Namespace | undefined {
    return this.source({ kind: 'namespaces', name }).namespace(name);
  }

  paas(name: string): Paas | undefined {
    return this.source({ kind: 'paas', name }).paas(name);
  }

  activeConfig(): PaasConfig | undefined {
    return this.source({ kind: 'paasConfigs' }).activeConfig();
  }

  paasNsNamed(name: string, paas: string): readonly PaasNsRef[] {
    return this.source({ kind: 'paasNs', name }).paasNsNamed(name, paas);
  }

  paasNsIn(namespace: string): readonly PaasNsRef[] {
    return this.source({ kind: 'paasNs', namespace }).paasNsIn(namespace);
  }

  hasPaasNs({ namespace, name }: PaasNsRef): boolean {
    return this.source({ kind: 'paasNs', namespace, name }).stores.paasNs.get(keyOf({ namespace, name })) !== undefined;
  }

  claim(namespace: string, name: string): Claim | undefined {
    return this.source({ kind: 'claims', namespace, name }).claim(namespace, name);
  }

  persistentVolume(name: string): PersistentVolume | undefined {
    return this.source({ kind: 'volumes', name }).persistentVolume(name);
  }

  volumesOpenTo(claim: Claim, className: string): readonly PersistentVolume[] {
    return this.source({ kind: 'volumes' }).volumesOpenTo(claim, className);
  }

  storageClasses(): readonly StorageClass[] {
    return this.source({ kind: 'storageClasses' }).storageClasses();
  }

  csiDriver(name: string): CsiDriver | undefined {
    return this.source({ kind: 'csiDrivers', name }).csiDriver(name);
  }

  /** No selector finds a claim's Pods, and a namespace may have thousands, so they are listed only while a watch fails. */
  podsMounting(claim: Claim): readonly ClaimUser[] {
    if (this.arePodsWatched) return this.cached.podsMounting(claim);
    const sources = new Set(POD_KINDS.map((kind) => this.source({ kind, namespace: claim.namespace })));
    return [...sources].flatMap((source) => source.podsMounting(claim));
  }

  historyOf(claim: Claim): ClaimHistory | undefined {
    return this.cached.historyOf(claim);
  }

  private source(query: Query): Inventory {
    // No object can have such a name. Only a CSIDriver's may hold capitals.
    const isImpossible = (name?: string): boolean => name !== undefined && !isDnsSubdomain(name.toLowerCase());
    if (isImpossible(query.name) || isImpossible(query.namespace)) return this.live;
    const { kind, namespace } = query;
    const covering = [query, { kind, namespace }, { kind }].map((scope) => this.answers.get(keyOfQuery(scope)));
    const answer = covering.find(Boolean);
    if (!answer) this.wanted.set(keyOfQuery(query), query);
    return answer && answer !== 'as-cached' ? this.live : this.cached;
  }
}
