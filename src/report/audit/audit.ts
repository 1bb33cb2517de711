import type { V1Pod } from '@kubernetes/client-node';
import { valueAt } from '../../common/untyped.ts';
import { readClaimUser } from '../../policy/fsgroup/claim-user.ts';
import { withSccDefaults } from '../../policy/fsgroup/openshift.ts';
import { groupGiven } from '../../policy/fsgroup/result.ts';
import { templatePathOf } from '../../policy/fsgroup/templates.ts';
import { type PaasNs, readPaasNs } from '../../policy/tenancy/model.ts';
import type { PaasNsObject } from '../../policy/tenancy/objects.schema.ts';
import type { Settings } from '../../policy/settings.ts';
import { gapsIn, type ObjectName, type ReportedFinding } from '../finding.ts';
import type { PodFacts } from '../pods.ts';
import type { Stored, Snapshot } from '../snapshot.ts';
import { PodPlanner, WORKLOADS } from '../workloads.ts';
import { type Dependent, Dependents } from './dependents.ts';
import { ownerOf, PodAudit } from './pods.ts';
import { auditTenancy } from './tenancy.ts';

export interface AuditReport {
  seen: Record<'paas' | 'paasns' | 'claims' | 'pods', number>;
  findings: ReportedFinding[];
  dependents: Dependent[];
}

type Controller = Stored & { spec?: object };

interface AuditOptions extends Pick<PodFacts, 'imageUser'> {
  /** Confines the report to these namespaces. */
  only?: readonly string[];
  webhookNamespace: string;
}

export async function audit(
  snapshot: Snapshot,
  settings: Settings,
  { only, webhookNamespace, imageUser }: AuditOptions,
): Promise<AuditReport> {
  const allPaasNs: PaasNs[] = [];
  snapshot.onObject = (kind, object) => {
    if (kind === 'paasNs') allPaasNs.push(readPaasNs(object as PaasNsObject, object.metadata.namespace ?? ''));
  };
  if (settings.paas.mode !== 'off') await snapshot.readTenancy();
  const tenancy = auditTenancy(snapshot, allPaasNs, only);

  const dependents = new Dependents();
  const { inventory, coverage } = snapshot;
  const facts = { inventory, coverage, imageUser };
  const pods = new PodAudit(facts, settings.fsGroup, dependents, ['kube-system', webhookNamespace]);
  if (settings.fsGroup.mode !== 'off') {
    await snapshot.readStorage();
    await judgePods(snapshot, pods);
    await traceOwners(snapshot, dependents);
    await judgeTemplates(snapshot, pods, dependents);
  }
  const { stores } = inventory;
  const seen = { paas: stores.paas.size, paasns: allPaasNs.length, claims: stores.claims.size, pods: stores.pods.size };
  const findings = [...tenancy, ...pods.findings, ...gapsIn(coverage)];
  return { seen, findings, dependents: dependents.list() };
}

/** A Pod on a claim without a group waits until all Pods are read, since its result depends on that claim's other users. */
async function judgePods(snapshot: Snapshot, pods: PodAudit): Promise<void> {
  const waiting: V1Pod[] = [];
  snapshot.onObject = (_kind, pod: V1Pod) => {
    const { namespace, claims } = readClaimUser(pod);
    const isSettled = claims.every((name) => snapshot.inventory.claim(namespace, name)?.group !== undefined);
    if (isSettled) pods.look(pod);
    else waiting.push(withoutBulk(pod));
  };
  await snapshot.readInNamespaces('pods');
  for (const pod of waiting) pods.look(pod);
}

function withoutBulk(pod: V1Pod): V1Pod {
  return { ...pod, metadata: { ...pod.metadata, managedFields: undefined }, status: { phase: pod.status?.phase } };
}

async function scanKind(
  snapshot: Snapshot,
  kind: string,
  look: (object: Controller, self: Required<ObjectName>) => void,
): Promise<void> {
  const resource = WORKLOADS.get(kind);
  if (!resource) return;
  await snapshot.scan(kind, resource, (object: Controller) =>
    look(object, { kind, namespace: object.metadata.namespace ?? '', name: object.metadata.name }),
  );
}

async function traceOwners(snapshot: Snapshot, dependents: Dependents): Promise<void> {
  for (const kind of ['ReplicaSet', 'ReplicationController', 'Job'].filter((kind) => dependents.has(kind))) {
    await scanKind(snapshot, kind, (object, self) => dependents.move(self, ownerOf(object, self)));
  }
}

function mayHaveNoPods(kind: string, object: Controller): boolean {
  return kind === 'CronJob' || valueAt(object, 'spec', 'replicas') === 0;
}

function hasGroup({ spec }: V1Pod): boolean {
  return spec?.securityContext?.fsGroup !== undefined;
}

/** Pods do not show a workload that is scaled to zero or between runs, nor one that was pinned after they started. */
async function judgeTemplates(snapshot: Snapshot, pods: PodAudit, dependents: Dependents): Promise<void> {
  const planner = new PodPlanner(snapshot.inventory);
  for (const kind of ['Deployment', 'StatefulSet', 'DaemonSet', 'CronJob']) {
    await scanKind(snapshot, kind, (object, self) => {
      const template = valueAt(object, ...templatePathOf(kind)) as V1Pod;
      if (hasGroup(template)) dependents.remove(self);
      const admitted = withSccDefaults(template, snapshot.inventory.namespace(self.namespace)?.openShift);
      // A workload that has Pods was reported through them.
      if (hasGroup(admitted) && !mayHaveNoPods(kind, object)) return;
      for (const { pod } of planner.podsOf({ ...self, spec: object.spec, template })) {
        const evaluation = pods.evaluate(pod, self.namespace);
        if (evaluation?.lacking.size !== 0) continue;
        const { result, unwatched } = evaluation;
        pods.reportChangePolicy(result, self);
        pods.reportUnwatched(unwatched, self);
        const group = groupGiven(result);
        if (group !== undefined) dependents.add(self, group, template.spec?.securityContext?.fsGroupChangePolicy, 0);
        else if (result.outcome === 'existing-data' && kind === 'StatefulSet') dependents.addWithoutGroup(self);
      }
    });
  }
}
