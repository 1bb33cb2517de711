// The kinds that make Pods, and the Pods that they make.
import type { Resource } from '../kube/resource.ts';
import type { Inventory } from '../cache/inventory.ts';
import { readClaim } from '../policy/fsgroup/model.ts';
import { type PlannedPod, statefulPod, type Workload } from '../policy/fsgroup/templates.ts';

/** The webhook configuration that ships sends paasgate no Pod of these namespaces. */
export const UNWATCHED_NAMESPACES = ['kube-system', 'paasgate-system'];

function kindsIn(group: string, ...kinds: string[]): [string, Resource][] {
  return kinds.map((kind) => [kind, { group, versions: ['v1'], plural: `${kind.toLowerCase()}s` }]);
}

export const WORKLOADS: ReadonlyMap<string, Resource> = new Map([
  ...kindsIn('', 'Pod', 'ReplicationController'),
  ...kindsIn('apps', 'Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet'),
  ...kindsIn('batch', 'Job', 'CronJob'),
]);

export class PodPlanner {
  /** By `namespace/data-db`, the numbers of the claims `data-db-0`, `data-db-1` and so on that exist. */
  private readonly ordinals = new Map<string, number[]>();

  constructor(private readonly inventory: Inventory) {
    for (const { namespace, name } of inventory.stores.claims.values()) {
      const [, stem, ordinal] = /^(.*)-(0|[1-9]\d*)$/.exec(`${namespace}/${name}`) ?? [];
      if (stem && !this.ordinals.get(stem)?.push(Number(ordinal))) this.ordinals.set(stem, [Number(ordinal)]);
    }
  }

  /** One Pod; or for a StatefulSet, each that has a claim already, and the first that has none. */
  podsOf(workload: Workload): PlannedPod[] {
    const { kind, name, namespace, spec = {}, template } = workload;
    const { volumeClaimTemplates = [], replicas = 1, ordinals: { start = 0 } = {} } = spec;
    if (kind !== 'StatefulSet' || volumeClaimTemplates.length === 0) return [{ pod: template, claims: [] }];
    const isInUse = (ordinal: number): boolean => ordinal >= start && ordinal < start + Math.max(replicas, 1);
    const stems = volumeClaimTemplates.map(({ metadata }) => `${namespace}/${metadata?.name ?? ''}-${name}`);
    const existing = new Set(stems.flatMap((stem) => this.ordinals.get(stem) ?? []));
    let firstNew = start;
    while (existing.has(firstNew)) firstNew++;
    const chosen = [...existing, firstNew].filter(isInUse).sort((a, b) => a - b);
    return chosen.map((ordinal) => statefulPod(workload, ordinal));
  }

  /** Adds the claims that a StatefulSet would make for this Pod. */
  provide({ claims }: PlannedPod): void {
    for (const claim of claims.map(readClaim)) {
      if (!this.inventory.claim(claim.namespace, claim.name)) this.inventory.stores.claims.set(claim);
    }
  }
}
