// What fsGroup the Pods of each workload will get.
import type { V1Pod } from '@kubernetes/client-node';
import { valueAt } from '../../common/untyped.ts';
import { keyOf } from '../../kube/store.ts';
import { type FieldPath, quote } from '../../common/text.ts';
import type { Action } from '../../policy/fsgroup/kubelet.ts';
import { GROUP_ANNOTATION } from '../../policy/fsgroup/markers.ts';
import { addsChangePolicy, groupGiven, type PodResult } from '../../policy/fsgroup/result.ts';
import type { FsGroupSettings } from '../../policy/fsgroup/settings.ts';
import { labelBesideTemplate, type PlannedPod, templatePathOf } from '../../policy/fsgroup/templates.ts';
import {
  type ClaimVolume,
  type DataVolume,
  isAffected,
  isClaimVolume,
  lacksGroup,
} from '../../policy/fsgroup/volumes.ts';
import type { Finding } from '../../policy/finding.ts';
import { describeUnwatched, evaluatePod, type PodEvaluation } from '../pods.ts';
import { PodPlanner, UNWATCHED_NAMESPACES } from '../workloads.ts';
import { type Entry, identityOf } from './entries.ts';
import type { CheckSnapshot } from './applied.ts';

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
  outcome: PodResult['outcome'] | 'exists' | 'not-checked';
  fsGroup?: number;
  fsGroupChangePolicy?: string;
  /** The webhook changes the Pod. */
  mutated?: true;
  reason: string;
  /** What was taken for granted, for lack of the facts. */
  assumes: string[];
  volumes: VolumePrediction[];
}

interface Case extends PlannedPod, PodEvaluation {
  entry: Entry;
}

/** Returns the predictions for each workload, and adds to its findings. */
export function predictWorkloads(
  snapshot: CheckSnapshot,
  entries: readonly Entry[],
  settings: FsGroupSettings,
): Map<Entry, PodPrediction[]> {
  const planner = new PodPlanner(snapshot.inventory);
  const predictions = new Map<Entry, PodPrediction[]>();
  const planned: (PlannedPod & { entry: Entry })[] = [];
  for (const entry of entries.filter(({ store }) => !store)) {
    const template = (valueAt(entry.object, ...templatePathOf(entry.kind)) ?? {}) as V1Pod;
    entry.findings.push(...labelBesideTemplate(entry.kind, entry.object, template));
    const untouched = predictUntouched(entry, template, snapshot);
    predictions.set(entry, untouched ? [untouched] : []);
    const workload = { ...entry, namespace: entry.namespace ?? '', spec: entry.object.spec, template };
    for (const pod of untouched ? [] : planner.podsOf(workload)) {
      planner.provide(pod);
      planned.push({ ...pod, entry });
    }
  }
  const cases = planned.map((plan) => ({
    ...plan,
    ...evaluatePod(plan, plan.entry.namespace ?? '', snapshot, settings),
  }));
  const contested = contestedClaims(cases);
  for (const each of cases) predictions.get(each.entry)?.push(conclude(each, contested, snapshot));
  return predictions;
}

/** For a Pod that the webhook will not be asked about. */
function predictUntouched(entry: Entry, template: V1Pod, { stored }: CheckSnapshot): PodPrediction | undefined {
  const existing = stored.get(identityOf(entry)) as V1Pod | undefined;
  if (!existing && !UNWATCHED_NAMESPACES.includes(entry.namespace ?? '')) return undefined;
  const { fsGroup, fsGroupChangePolicy } = (existing ?? template).spec?.securityContext ?? {};
  const [outcome, reason] = existing
    ? (['exists', 'the Pod exists, and its fsGroup cannot change'] as const)
    : (['opted-out', 'the webhook configuration leaves this namespace out'] as const);
  return { outcome, fsGroup, fsGroupChangePolicy, reason, assumes: [], volumes: [] };
}

function claimsWithoutGroup({ volumes }: PodResult): ClaimVolume[] {
  return volumes.filter(isClaimVolume).filter(lacksGroup);
}

/** The first Pod on a new claim settles its group, so workloads that would settle it differently are in a race. */
function contestedClaims(cases: readonly Case[]): Set<string> {
  const groups = new Map<string, Set<number | undefined>>();
  for (const { result } of cases) {
    for (const key of claimsWithoutGroup(result).map(({ claim }) => keyOf(claim))) {
      groups.set(key, (groups.get(key) ?? new Set()).add(groupGiven(result)));
    }
  }
  return new Set([...groups].filter(([, wanted]) => wanted.size > 1).map(([key]) => key));
}

function conclude(each: Case, contested: ReadonlySet<string>, snapshot: CheckSnapshot): PodPrediction {
  const { entry, name, result, lacking } = each;
  const { outcome, reason } = result;
  const volumes = result.volumes.map((volume) => predictVolume(volume, lacking.get(volume)));
  const doubts = outcome === 'opted-out' ? [] : doubtsAbout(each, contested, snapshot);
  if (doubts.length > 0 && outcome !== 'kept') {
    entry.findings.push(...doubts);
    const cause =
      doubts[0]?.rule === 'first-pod-decides' ? 'it depends on which Pod starts first' : 'facts are lacking';
    return { pod: name, outcome: 'not-checked', reason: cause, assumes: [], volumes };
  }
  for (const { severity, rule, message, volumes: concerned } of result.findings) {
    const [volume] = concerned;
    if (volume && lacking.has(volume)) continue;
    entry.findings.push({ severity, rule, message, path: pathOfVolume(each, volume?.index) });
  }
  entry.findings.push(...doubts);
  return { pod: name, outcome, ...groupOf(each), reason, assumes: assumptionsOf(each, snapshot), volumes };
}

function groupOf({ pod, result, lacking }: Case): Pick<PodPrediction, 'fsGroup' | 'fsGroupChangePolicy' | 'mutated'> {
  const own = pod.spec?.securityContext;
  const isInjected = result.outcome === 'injected';
  // Whether a Pod's own group gets a change policy depends on its volumes, too.
  const addsPolicy = lacking.size === 0 && addsChangePolicy(result);
  return {
    fsGroup: isInjected ? result.group : own?.fsGroup,
    fsGroupChangePolicy: addsPolicy ? 'OnRootMismatch' : own?.fsGroupChangePolicy,
    mutated: isInjected || addsPolicy || undefined,
  };
}

function predictVolume(volume: DataVolume, lacking: string | undefined): VolumePrediction {
  const { action, reason } = lacking ? { action: 'unknown' as const, reason: `${lacking} is not known` } : volume.reach;
  return { name: volume.name, claim: isClaimVolume(volume) ? volume.claim.name : undefined, action, reason };
}

function doubtsAbout(each: Case, contested: ReadonlySet<string>, { hasCluster }: CheckSnapshot): Finding[] {
  const { result, lacking, unwatched, unasked } = each;
  const doubt = (volume: DataVolume, rule: Finding['rule'], message: string): Finding => {
    return { severity: 'not-checked', rule, path: pathOfVolume(each, volume.index), message };
  };
  const fix = hasCluster ? 'You may not read it.' : 'Add it to the files, or pass --cluster.';
  if (lacking.size > 0 || result.outcome === 'kept') {
    return [...lacking].map(([volume, needed]) =>
      doubt(volume, 'facts-lacking', `What fsGroup does to the volume depends on ${needed}. ${fix}`),
    );
  }
  if (unwatched.length > 0)
    return unwatched.map((volume) => doubt(volume, 'history-unknown', describeUnwatched(volume)));
  if (result.outcome === 'unknown-user' && unasked.length > 0) {
    const message = `The Pod gets a group if image ${quote(unasked[0] ?? '')} does not start as root. Pass --lookup-images to ask its registry, as the webhook will, or set runAsUser or runAsNonRoot.`;
    return [{ severity: 'not-checked', rule: 'unknown-user', path: pathOfVolume(each, undefined), message }];
  }
  return claimsWithoutGroup(result)
    .filter((volume) => isAffected(volume) && contested.has(keyOf(volume.claim)))
    .map((volume) => {
      const message = `Workloads that share the new ${volume.label} would not give it the same group, so the first Pod to start decides. Annotate the claim with ${GROUP_ANNOTATION}.`;
      return doubt(volume, 'first-pod-decides', message);
    });
}

function assumptionsOf(
  { entry: { namespace = '' }, result, unasked }: Case,
  { inventory, coverage }: CheckSnapshot,
): string[] {
  if (result.outcome === 'opted-out' || !result.volumes.some(isAffected)) return [];
  const seesNamespace = inventory.namespace(namespace) !== undefined || coverage.sees('namespaces', namespace);
  const seesUse = coverage.sees('claims', namespace) && coverage.sees('volumes') && coverage.sees('pods', namespace);
  const takenForNew = groupGiven(result) === undefined || seesUse ? [] : claimsWithoutGroup(result).filter(isAffected);
  return [
    ...(seesNamespace || result.outcome === 'kept' ? [] : [`namespace ${namespace} sets no group and no inject label`]),
    ...(groupGiven(result) === undefined ? [] : unasked.map((image) => `image ${quote(image)} does not start as root`)),
    ...takenForNew.map(({ label }) => `${label} is new`),
  ];
}

/** Where the workload's manifest has the Pod's volume of this index. */
function pathOfVolume({ entry, pod, claims }: Case, index: number | undefined): FieldPath {
  const spec = [...templatePathOf(entry.kind), 'spec'];
  if (index === undefined) return spec;
  if (index < claims.length) return ['spec', 'volumeClaimTemplates', index];
  if (claims.length === 0) return [...spec, 'volumes', index];
  const written = valueAt(entry.object, ...spec, 'volumes') as unknown[];
  return [...spec, 'volumes', written.indexOf(pod.spec?.volumes?.[index])];
}
