import type { V1Pod } from '@kubernetes/client-node';
import { count, listOf } from '../../common/text.ts';
import { GROUP_ANNOTATION, injectedGroupOf } from '../../policy/fsgroup/markers.ts';
import { readClaimUser } from '../../policy/fsgroup/model.ts';
import { CHANGE_POLICY_EFFECT } from '../../policy/fsgroup/patch.ts';
import { decidePod, type PodDecision } from '../../policy/fsgroup/policy.ts';
import type { FsGroupSettings } from '../../policy/fsgroup/settings.ts';
import { isAffected } from '../../policy/fsgroup/volumes.ts';
import { describeObject, type ObjectName, type ReportedFinding } from '../finding.ts';
import { lackingFor } from '../unknowns.ts';
import { UNWATCHED_NAMESPACES } from '../workloads.ts';
import type { Dependents } from './dependents.ts';
import type { Facts } from './tenancy.ts';

const MAX_NAMED = 3;

/** Looks at Pods one by one, and keeps only what it has to say. */
export class PodAudit {
  pods = 0;
  private readonly missed: ReportedFinding[] = [];
  /** What holds for several Pods is said once. */
  private readonly shared = new Map<string, { finding: ReportedFinding; pods: string[] }>();

  constructor(
    private readonly facts: Facts,
    private readonly settings: FsGroupSettings,
    private readonly dependents: Dependents,
    private readonly now: number,
  ) {}

  get findings(): ReportedFinding[] {
    const shared = [...this.shared.values()].map(({ finding, pods }) => {
      if (finding.object?.kind === 'Pod' || pods.length === 0) return finding;
      return { ...finding, message: `${finding.message} (${count(pods.length, 'Pod')}: ${listOf(pods, MAX_NAMED)})` };
    });
    return [...this.missed, ...shared];
  }

  /** Undefined if the webhook would not be asked. In `warn` mode it still tells what `enforce` would do. */
  decide(pod: V1Pod, namespace: string): { decision: PodDecision; lacking: string[] } | undefined {
    if (UNWATCHED_NAMESPACES.includes(namespace)) return undefined;
    const { inventory: facts, coverage } = this.facts;
    const context = { namespace, facts, settings: { ...this.settings, mode: 'enforce' as const }, now: this.now };
    // Without this Pod among the facts, the policy would take a scheduled claim's user for one that is gone.
    const user = readClaimUser(pod);
    const claims = user.claims.filter((name) => facts.claim(user.namespace, name)?.wasScheduled);
    facts.stores.pods.set({ ...user, claims });
    const decision = decidePod(pod, context);
    facts.stores.pods.delete(user);
    return {
      decision,
      lacking: decision.volumes.flatMap((volume) => lackingFor(volume, pod, context, coverage) ?? []),
    };
  }

  look(pod: V1Pod): void {
    this.pods++;
    const { name = '', namespace = '', deletionTimestamp } = pod.metadata ?? {};
    const owner = ownerOf(pod, { kind: 'Pod', namespace, name });
    const group = injectedGroupOf(pod);
    if (group !== undefined) this.dependents.add(owner, group, pod.spec?.securityContext?.fsGroupChangePolicy);
    const isOver = Boolean(deletionTimestamp) || ['Succeeded', 'Failed'].includes(pod.status?.phase ?? '');
    const judged = isOver ? undefined : this.decide(pod, namespace);
    if (!judged) return;
    const [lacking] = judged.lacking;
    if (lacking === undefined) {
      this.report(judged.decision, { kind: 'Pod', namespace, name }, owner);
      this.reportLostRecords(judged.decision, name);
      if (group === undefined) this.reportChangePolicy(judged.decision, owner, name);
    } else if (judged.decision.outcome !== 'kept') {
      const message = `Its group depends on ${lacking}, which you may not read.`;
      this.share({ severity: 'not-checked', rule: 'facts-lacking', object: owner, message }, name);
    }
  }

  /** The one change that reaches a workload which works without paasgate. */
  reportChangePolicy({ outcome, patch }: PodDecision, object: ObjectName, pod?: string): void {
    if (outcome !== 'kept' || !patch.some(({ path }) => path.startsWith('/spec/'))) return;
    const message = `With paasgate enforcing, its next Pod gets ${CHANGE_POLICY_EFFECT}.`;
    this.share({ severity: 'warning', rule: 'new-change-policy', object, message }, pod);
  }

  private report({ outcome, group, reason, warnings, volumes }: PodDecision, pod: ObjectName, owner: ObjectName): void {
    if (group !== undefined) {
      const [severity, fix] =
        this.settings.mode === 'enforce'
          ? (['violation', 'Recreate it'] as const)
          : (['warning', 'Once paasgate enforces, recreate it'] as const);
      const message = `It has no fsGroup, and a new Pod would get ${group}, ${reason}. ${fix}, together with any other Pod that mounts its claims without a group.`;
      this.missed.push({ severity, rule: 'missed-group', object: pod, message });
      if (owner.kind !== 'Pod') this.dependents.add(owner, group, undefined, 0);
    } else if (outcome !== 'kept' && volumes.some(isAffected)) {
      this.dependents.addWithoutGroup(owner);
    }
    for (const { rule, path, message } of warnings) {
      const volume = volumes.find(({ index }) => index === path[2]);
      const claim = rule === 'existing-data' && volume?.kind === 'claim' ? volume.claim : undefined;
      const object = claim ? { kind: 'PersistentVolumeClaim', namespace: claim.namespace, name: claim.name } : owner;
      this.share({ severity: 'warning', rule: claim ? 'needs-opt-in' : rule, object, message }, pod.name);
    }
  }

  private reportLostRecords({ outcome, records }: PodDecision, pod: string): void {
    for (const { claim, group } of outcome === 'kept' ? records : []) {
      const { namespace, name } = claim;
      if (claim.group !== undefined) continue;
      const message = `Its group is not recorded, so the next Pod may get none. Run: kubectl -n ${namespace} annotate pvc ${name} ${GROUP_ANNOTATION}=${group}`;
      const object = { kind: 'PersistentVolumeClaim', namespace, name };
      this.share({ severity: 'warning', rule: 'record-missing', object, message }, pod);
    }
  }

  private share(finding: ReportedFinding & { object: ObjectName }, pod?: string): void {
    const key = `${describeObject(finding.object)} ${finding.message}`;
    const entry = this.shared.get(key) ?? { finding, pods: [] };
    if (pod !== undefined) entry.pods.push(pod);
    this.shared.set(key, entry);
  }
}

/** The object's controller, or `self` if it has none. */
export function ownerOf({ metadata }: Pick<V1Pod, 'metadata'>, self: ObjectName): ObjectName {
  const owner = metadata?.ownerReferences?.find(({ controller }) => controller);
  if (!owner) return self;
  // Other APIs have a StatefulSet too, with another form.
  const [group = '', version] = owner.apiVersion.split('/');
  const isBuiltIn = version === undefined || group === 'apps' || group === 'batch';
  return { kind: isBuiltIn ? owner.kind : `${owner.kind}.${group}`, namespace: self.namespace, name: owner.name };
}
