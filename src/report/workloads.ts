// The kinds that make Pods, and the Pods that they make.
import type { V1PersistentVolumeClaim, V1Pod, V1StatefulSetSpec } from '@kubernetes/client-node';
import type { Resource } from '../kube/resource.ts';
import type { Inventory } from '../cache/inventory.ts';
import { readClaim } from '../policy/fsgroup/model.ts';

/** The webhook configuration that ships sends paasgate no Pod of these namespaces. */
export const UNWATCHED_NAMESPACES = ['kube-system', 'paasgate-system'];

export interface WorkloadKind extends Resource {
  /** Where its Pod template stands. */
  template: readonly string[];
}

const kind = (group: string, plural: string, template = ['spec', 'template']): WorkloadKind => ({
  group,
  versions: ['v1'],
  plural,
  template,
});

export const WORKLOADS: ReadonlyMap<string, WorkloadKind> = new Map([
  ['Pod', kind('', 'pods', [])],
  ['ReplicationController', kind('', 'replicationcontrollers')],
  ['Deployment', kind('apps', 'deployments')],
  ['ReplicaSet', kind('apps', 'replicasets')],
  ['StatefulSet', kind('apps', 'statefulsets')],
  ['DaemonSet', kind('apps', 'daemonsets')],
  ['Job', kind('batch', 'jobs')],
  ['CronJob', kind('batch', 'cronjobs', ['spec', 'jobTemplate', 'spec', 'template'])],
]);

export interface Workload {
  kind: string;
  name: string;
  namespace: string;
  spec?: Partial<V1StatefulSetSpec>;
  template: V1Pod;
}

/** A Pod that a workload will make. */
export interface PlannedPod {
  pod: V1Pod;
  /** Set for a StatefulSet with claim templates, whose Pods can differ. */
  name?: string;
  /** The claims of its volumes 0, 1 and so on, as the StatefulSet would make them. */
  claims: V1PersistentVolumeClaim[];
}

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
    return chosen.map((ordinal) => statefulPod(workload, `${name}-${ordinal}`));
  }

  /** Adds the claims that a StatefulSet would make for this Pod. */
  provide({ claims }: PlannedPod): void {
    for (const claim of claims.map(readClaim)) {
      if (!this.inventory.claim(claim.namespace, claim.name)) this.inventory.stores.claims.set(claim);
    }
  }
}

/** As the controller does: the claims come first, and replace the template's volumes of the same name. */
function statefulPod({ namespace, spec, template }: Workload, name: string): PlannedPod {
  const templates = spec?.volumeClaimTemplates ?? [];
  const claimNameOf = ({ metadata }: V1PersistentVolumeClaim): string => `${metadata?.name ?? ''}-${name}`;
  const claims = templates.map((claim) => ({
    metadata: { ...claim.metadata, namespace, name: claimNameOf(claim) },
    spec: claim.spec,
  }));
  const added = templates.map((claim) => ({
    name: claim.metadata?.name ?? '',
    persistentVolumeClaim: { claimName: claimNameOf(claim) },
  }));
  const replaced = new Set(added.map((volume) => volume.name));
  const volumes = [...added, ...(template.spec?.volumes ?? []).filter((volume) => !replaced.has(volume.name))];
  return { name, claims, pod: { metadata: template.metadata, spec: { containers: [], ...template.spec, volumes } } };
}
