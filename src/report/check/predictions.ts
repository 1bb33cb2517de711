// What fsGroup the Pods of each workload will get.
import type { V1Pod } from '@kubernetes/client-node';
import { keyOf } from '../../kube/store.ts';
import { type FieldPath, quote } from '../../common/text.ts';
import type { Action } from '../../policy/fsgroup/kubelet.ts';
import { GROUP_ANNOTATION, INJECT_LABEL } from '../../policy/fsgroup/markers.ts';
import { decidePod, type PodDecision } from '../../policy/fsgroup/policy.ts';
import type { FsGroupSettings } from '../../policy/fsgroup/settings.ts';
import { type DataVolume, isAffected } from '../../policy/fsgroup/volumes.ts';
import type { Finding } from '../../policy/finding.ts';
import { lackingFor } from '../unknowns.ts';
import { type PlannedPod, PodPlanner, UNWATCHED_NAMESPACES, valueAt, WORKLOADS } from '../workloads.ts';
import { type Entry, identityOf } from './entries.ts';
import type { World } from './applied.ts';

export interface VolumePrediction {
  name: string;
  claim?: string;
  /** What kubelet does with a group, if the Pod has one. */
  action: Action | 'unknown';
  reason: string;
}

export interface PodPrediction {
  /** Which Pod of a StatefulSet. */
  pod?: string;
  outcome: string;
  fsGroup?: number;
  fsGroupChangePolicy?: string;
  reason: string;
  /** What was taken for granted, for lack of the facts. */
  assumes: string[];
  volumes: VolumePrediction[];
}

interface Case extends PlannedPod {
  entry: Entry;
  decision: PodDecision;
  /** For each of the decision's volumes, the object that it would take to judge it. */
  lacking: (string | undefined)[];
}

/** Returns the predictions for each workload, and adds to its findings. */
export function predictWorkloads(
  world: World,
  entries: readonly Entry[],
  settings: FsGroupSettings,
): Map<Entry, PodPrediction[]> {
  const { inventory: facts, coverage, now } = world;
  const planner = new PodPlanner(facts);
  const predictions = new Map<Entry, PodPrediction[]>();
  const planned: (PlannedPod & { entry: Entry })[] = [];
  for (const entry of entries.filter(({ store }) => !store)) {
    const template = (valueAt(entry.object, templatePathOf(entry)) ?? {}) as V1Pod;
    entry.findings.push(...labelBesideTemplate(entry, template));
    const untouched = forecastUntouched(entry, template, world);
    predictions.set(entry, untouched ? [untouched] : []);
    const workload = { ...entry, namespace: entry.namespace ?? '', spec: entry.object.spec, template };
    for (const pod of untouched ? [] : planner.podsOf(workload)) {
      planner.provide(pod);
      planned.push({ ...pod, entry });
    }
  }
  const cases = planned.map((plan) => {
    const context = { namespace: plan.entry.namespace ?? '', facts, settings, now };
    const decision = decidePod(plan.pod, context);
    const lacking = decision.volumes.map((volume) => lackingFor(volume, plan.pod, context, coverage));
    return { ...plan, decision, lacking };
  });
  const contested = contestedClaims(cases);
  for (const each of cases) predictions.get(each.entry)?.push(conclude(each, contested, world));
  return predictions;
}

function templatePathOf({ kind }: Entry): readonly string[] {
  return WORKLOADS.get(kind)?.template ?? [];
}

/** The webhook sees only Pods, so it cannot tell of this slip. */
function labelBesideTemplate(entry: Entry, template: V1Pod): Finding[] {
  const path = ['metadata', 'labels', INJECT_LABEL];
  if (valueAt(entry.object, path) === undefined || valueAt(template, path) !== undefined) return [];
  const message = `The label ${INJECT_LABEL} has no effect on a ${entry.kind}. Move it to ${templatePathOf(entry).join('.')}.metadata.labels.`;
  return [{ severity: 'warning', rule: 'invalid-label', path, message }];
}

/** For a Pod that the webhook will not be asked about. */
function forecastUntouched(entry: Entry, template: V1Pod, { stored }: World): PodPrediction | undefined {
  const existing = stored.get(identityOf(entry)) as V1Pod | undefined;
  if (!existing && !UNWATCHED_NAMESPACES.includes(entry.namespace ?? '')) return undefined;
  const { fsGroup, fsGroupChangePolicy } = (existing ?? template).spec?.securityContext ?? {};
  const [outcome, reason] = existing
    ? ['exists', 'the Pod exists, and its fsGroup cannot change']
    : ['opted-out', 'the webhook configuration leaves this namespace out'];
  return { outcome, fsGroup, fsGroupChangePolicy, reason, assumes: [], volumes: [] };
}

/** The keys of the claims that the Pod would be the first to use or to give a group. */
function openClaimsOf({ volumes }: PodDecision): [DataVolume, string][] {
  return volumes.flatMap((volume) => {
    const { kind, claim } = volume;
    return kind === 'claim' && claim && claim.group === undefined ? [[volume, keyOf(claim)]] : [];
  });
}

/** The first Pod on a new claim settles its group, so workloads that would settle it differently are in a race. */
function contestedClaims(cases: readonly Case[]): Set<string> {
  const groups = new Map<string, Set<number | undefined>>();
  for (const { decision } of cases) {
    for (const [, key] of openClaimsOf(decision)) groups.set(key, (groups.get(key) ?? new Set()).add(decision.group));
  }
  return new Set([...groups].filter(([, wanted]) => wanted.size > 1).map(([key]) => key));
}

function conclude(each: Case, contested: ReadonlySet<string>, world: World): PodPrediction {
  const { entry, pod, name, decision, lacking } = each;
  const volumes = decision.volumes.map((volume, index) => forecastVolume(volume, lacking[index]));
  const doubts = doubtsAbout(each, contested, world);
  const isSure = doubts.length === 0 || decision.outcome === 'kept' || decision.outcome === 'opted-out';
  const unknown = new Set(decision.volumes.filter((_, index) => lacking[index]).map(({ index }) => index));
  const warnings = isSure ? decision.warnings.filter(({ path }) => !unknown.has(Number(path[2]))) : [];
  for (const warning of warnings) {
    entry.findings.push({ ...warning, severity: 'warning', path: pathOfVolume(each, warning.path[2]) });
  }
  if (decision.outcome !== 'opted-out') for (const doubt of doubts) entry.findings.push(doubt);
  if (!isSure) {
    const reason = unknown.size > 0 ? 'facts are lacking' : 'it depends on which Pod starts first';
    return { pod: name, outcome: 'not-checked', reason, assumes: [], volumes };
  }
  const { outcome, reason } = decision;
  // Whether a Pod's own group gets a change policy depends on its volumes, too.
  const patch = unknown.size > 0 ? [] : decision.patch;
  return { pod: name, outcome, ...patchedContext(pod, patch), reason, assumes: assumptionsOf(each, world), volumes };
}

function forecastVolume({ name, kind, claim, reach }: DataVolume, lacking: string | undefined): VolumePrediction {
  const { action, reason } = lacking ? { action: 'unknown' as const, reason: `${lacking} is not known` } : reach;
  return { name, claim: kind === 'claim' ? claim?.name : undefined, action, reason };
}

function doubtsAbout(each: Case, contested: ReadonlySet<string>, { hasCluster }: World): Finding[] {
  const { decision, lacking } = each;
  const doubt = (volume: DataVolume, rule: Finding['rule'], message: string): Finding => {
    return { severity: 'not-checked', rule, path: pathOfVolume(each, volume.index), message };
  };
  const fix = hasCluster ? 'You may not read it.' : 'Add it to the files, or pass --cluster.';
  const unknowns = decision.volumes.flatMap((volume, index) => {
    const needed = lacking[index];
    return needed
      ? doubt(volume, 'facts-lacking', `What fsGroup does to volume ${quote(volume.name)} depends on ${needed}. ${fix}`)
      : [];
  });
  if (unknowns.length > 0 || decision.outcome === 'kept') return unknowns;
  return openClaimsOf(decision)
    .filter(([volume, key]) => isAffected(volume) && contested.has(key))
    .map(([volume]) => {
      const message = `Workloads that share the new ${volume.label} would not give it the same group, so the first Pod to start decides. Annotate the claim with ${GROUP_ANNOTATION}.`;
      return doubt(volume, 'first-pod-decides', message);
    });
}

function assumptionsOf({ entry: { namespace = '' }, decision }: Case, { inventory, coverage }: World): string[] {
  const { outcome, group, volumes } = decision;
  if (outcome === 'opted-out' || !volumes.some(isAffected)) return [];
  const seesNamespace = inventory.namespace(namespace) !== undefined || coverage.sees('namespaces', namespace);
  const seesHistory =
    coverage.sees('claims', namespace) && coverage.sees('volumes') && coverage.sees('pods', namespace);
  const taken =
    group === undefined || seesHistory ? [] : openClaimsOf(decision).filter(([volume]) => isAffected(volume));
  return [
    ...(seesNamespace || outcome === 'kept' ? [] : [`namespace ${namespace} sets no group and no inject label`]),
    ...taken.map(([{ label }]) => `${label} is new`),
  ];
}

function patchedContext(
  pod: V1Pod,
  patch: PodDecision['patch'],
): Pick<PodPrediction, 'fsGroup' | 'fsGroupChangePolicy'> {
  const context = { ...pod.spec?.securityContext };
  for (const { path, value } of patch) {
    const [, , parent, field] = path.split('/');
    if (parent === 'securityContext') Object.assign(context, field ? { [field]: value } : value);
  }
  return { fsGroup: context.fsGroup, fsGroupChangePolicy: context.fsGroupChangePolicy };
}

/** Where the workload's manifest has the Pod's volume of this index. */
function pathOfVolume({ entry, pod, claims }: Case, index: string | number | undefined): FieldPath {
  const spec = [...templatePathOf(entry), 'spec'];
  if (typeof index !== 'number') return spec;
  if (index < claims.length) return ['spec', 'volumeClaimTemplates', index];
  if (claims.length === 0) return [...spec, 'volumes', index];
  const written = valueAt(entry.object, [...spec, 'volumes']) as unknown[];
  return [...spec, 'volumes', written.indexOf(pod.spec?.volumes?.[index])];
}
