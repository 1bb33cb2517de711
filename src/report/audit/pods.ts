import type { V1Pod } from '@kubernetes/client-node';
import { count, listOf } from '../../common/text.ts';
import { GROUP_ANNOTATION, injectedGroupOf } from '../../policy/fsgroup/markers.ts';
import { dueRecordOf } from '../../policy/fsgroup/record.ts';
import { addsChangePolicy, CHANGE_POLICY_EFFECT, groupGiven, type PodResult } from '../../policy/fsgroup/result.ts';
import type { FsGroupSettings } from '../../policy/fsgroup/settings.ts';
import { type DataVolume, isAffected, isClaimVolume } from '../../policy/fsgroup/volumes.ts';
import { describeObject, type ObjectName, type ReportedFinding } from '../finding.ts';
import { describeUnwatched, evaluatePod, type PodEvaluation, type PodFacts } from '../pods.ts';
import type { Dependents } from './dependents.ts';

const MAX_NAMED = 3;

/** Judges stored Pods as if each were created now. */
export class PodAudit {
  private readonly missed: ReportedFinding[] = [];
  /** What holds for several Pods is said once. */
  private readonly shared = new Map<string, { finding: ReportedFinding; pods: string[] }>();

  constructor(
    private readonly facts: PodFacts,
    private readonly settings: FsGroupSettings,
    private readonly dependents: Dependents,
    private readonly unwatched: readonly string[],
  ) {}

  get findings(): ReportedFinding[] {
    const shared = [...this.shared.values()].map(({ finding, pods }) => {
      if (finding.object?.kind === 'Pod' || pods.length === 0) return finding;
      return { ...finding, message: `${finding.message} (${count(pods.length, 'Pod')}: ${listOf(pods, MAX_NAMED)})` };
    });
    return [...this.missed, ...shared];
  }

  /** Undefined if the webhook would not be asked. In `warn` mode it still tells what `enforce` would do. */
  evaluate(pod: V1Pod, namespace: string, isStored = false): PodEvaluation | undefined {
    if (this.unwatched.includes(namespace)) return undefined;
    return evaluatePod({ pod, isStored }, namespace, this.facts, { ...this.settings, mode: 'enforce' });
  }

  look(pod: V1Pod): void {
    const { name = '', namespace = '', deletionTimestamp } = pod.metadata ?? {};
    const owner = ownerOf(pod, { kind: 'Pod', namespace, name });
    const group = injectedGroupOf(pod);
    if (group !== undefined) this.dependents.add(owner, group, pod.spec?.securityContext?.fsGroupChangePolicy);
    const isOver = Boolean(deletionTimestamp) || ['Succeeded', 'Failed'].includes(pod.status?.phase ?? '');
    const evaluation = isOver ? undefined : this.evaluate(pod, namespace, true);
    if (!evaluation) return;
    const { result, lacking } = evaluation;
    const [needed] = lacking.values();
    if (needed === undefined) {
      this.report(result, { kind: 'Pod', namespace, name }, owner);
      this.reportMissingRecords(result, name);
      if (group === undefined) this.reportChangePolicy(result, owner, name);
    } else if (result.outcome !== 'kept') {
      const message = `Its group depends on ${needed}, which you may not read.`;
      this.share({ severity: 'not-checked', rule: 'facts-lacking', object: owner, message }, name);
    }
  }

  /** A Pod with its own group works without paasgate. The change policy is the only thing that it would gain. */
  reportChangePolicy(result: PodResult, object: ObjectName, pod?: string): void {
    if (result.outcome !== 'kept' || !addsChangePolicy(result)) return;
    const message = `With paasgate enforcing, its next Pod gets ${CHANGE_POLICY_EFFECT}.`;
    this.share({ severity: 'warning', rule: 'new-change-policy', object, message }, pod);
  }

  reportUnwatched(volumes: readonly DataVolume[], object: ObjectName): void {
    for (const message of volumes.map(describeUnwatched))
      this.share({ severity: 'not-checked', rule: 'history-unknown', object, message });
  }

  private report(result: PodResult, pod: ObjectName, owner: ObjectName): void {
    const { outcome, reason, findings, volumes } = result;
    const group = groupGiven(result);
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
    for (const { rule, message, volumes: concerned } of findings) {
      const claim = rule === 'existing-data' ? concerned.find(isClaimVolume)?.claim : undefined;
      const object = claim ? { kind: 'PersistentVolumeClaim', namespace: claim.namespace, name: claim.name } : owner;
      this.share({ severity: 'warning', rule: claim ? 'needs-opt-in' : rule, object, message }, pod.name);
    }
  }

  private reportMissingRecords({ volumes }: PodResult, pod: string): void {
    for (const { claim } of volumes.filter(isClaimVolume)) {
      const due = claim.group === undefined ? dueRecordOf(claim, this.facts.inventory) : undefined;
      if (!due) continue;
      const { namespace, name } = claim;
      const message = `Its group is not recorded yet. If paasgate stays down or gone, run: kubectl -n ${namespace} annotate pvc ${name} ${GROUP_ANNOTATION}=${due.group}`;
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
