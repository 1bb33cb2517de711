import type { V1Pod, V1PodSpec } from '@kubernetes/client-node';
import { type Finding, warning } from '../finding.ts';
import { validName } from '../../common/names.ts';
import { mountsOf } from './containers.ts';
import { injectLabelOf } from './label.ts';
import { INJECT_LABEL } from './markers.ts';
import { CHANGE_POLICY_EFFECT, type PatchOperation, reasonPatch, securityPatch } from './patch.ts';
import type { Concern, GroupRecord, Ruling, Situation } from './situation.ts';
import { rule } from './table.ts';
import { type Context, type DataVolume, dataVolumesOf, isAffected } from './volumes.ts';

interface Subject {
  apiVersion: string;
  kind: string;
  name: string;
  namespace: string;
  uid?: string;
}

interface Notice {
  subject: Subject;
  reason: string;
  message: string;
}

export type PodOutcome = Ruling['outcome'] | 'would-inject';

export interface PodDecision {
  outcome: PodOutcome;
  warnings: Finding[];
  patch: PatchOperation[];
  notices: Notice[];
  reason: string;
  /** The group that is injected, or in warn mode would be. */
  group?: number;
  volumes: readonly DataVolume[];
  records: readonly GroupRecord[];
}

/** The fsGroup policy. It never denies. */
export function decidePod(pod: V1Pod, context: Context): PodDecision {
  const { facts, namespace, settings, now } = context;
  const label = injectLabelOf(pod, context);
  const exemption = exemptionOf(pod, label.value, context);
  if (exemption)
    return { warnings: [], patch: [], notices: [], outcome: 'opted-out', reason: exemption, volumes: [], records: [] };

  const spec = pod.spec ?? ({} as V1PodSpec);
  const mounts = mountsOf(spec);
  const volumes = dataVolumesOf(spec, mounts, context);
  const affected = volumes.filter(isAffected);
  const numbered = affected.filter(({ claim }) => claim?.group !== undefined);
  const situation = {
    namespace,
    facts,
    settings,
    now,
    pod,
    spec,
    mounts,
    volumes,
    affected,
    numbered,
    label,
  };
  return settings.mode === 'warn' ? announce(rule(situation), situation) : carryOut(rule(situation), situation);
}

function exemptionOf({ metadata, spec }: V1Pod, label: string | undefined, { settings }: Context): string | undefined {
  if (settings.mode === 'off') return 'fsGroup.mode is off';
  if (label === 'never') return `the label ${INJECT_LABEL} is never`;
  if (spec?.os?.name === 'windows') return 'a Windows Pod may not have an fsGroup';
  return metadata?.annotations?.['kubernetes.io/config.mirror'] === undefined ? undefined : 'it is a mirror Pod';
}

function carryOut(ruling: Ruling, { pod, namespace, volumes, affected }: Situation): PodDecision {
  const { outcome, reason, group, concerns = [], records = [] } = ruling;
  const patch = securityPatch(pod, ruling);
  if (affected.length > 0 || concerns.length > 0) patch.push(...reasonPatch(pod, ruling));
  const warnings = concerns.map(warningOf);
  const notices = concerns.flatMap((concern) => noticesOf(concern, pod, namespace));
  return { outcome, reason, group, warnings, notices, patch, volumes, records };
}

/** Warn mode: says what would happen, and changes nothing. */
function announce(ruling: Ruling, situation: Situation): PodDecision {
  const { outcome, reason, group, concerns = [] } = ruling;
  const addsOnlyPolicy = group === undefined && securityPatch(situation.pod, ruling).length > 0;
  const change = group === undefined ? addsOnlyPolicy && CHANGE_POLICY_EFFECT : `fsGroup ${group}, ${reason}`;
  const preview: Concern[] = change
    ? [{ rule: 'would-inject', message: `Would set ${change}.`, volumes: situation.affected }]
    : [];
  const decision = carryOut({ ...ruling, concerns: [...preview, ...concerns] }, situation);
  return { ...decision, outcome: outcome === 'injected' ? 'would-inject' : outcome, patch: [], records: [] };
}

function warningOf({ rule, message, volumes: [volume] }: Concern): Finding {
  return warning(rule, message, volume ? ['spec', 'volumes', volume.index] : ['spec']);
}

/** An Event goes on each claim. What concerns no stored claim goes on the controller, whose owner sees no warning. */
function noticesOf({ rule, message, volumes }: Concern, pod: V1Pod, namespace: string): Notice[] {
  const claims = volumes.flatMap(({ kind, claim }): Subject[] =>
    kind === 'claim' && claim
      ? [{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', name: claim.name, namespace, uid: claim.uid }]
      : [],
  );
  const subjects = claims.length > 0 ? claims : controllerOf(pod, namespace);
  return subjects.map((subject) => ({ subject, reason: 'FsGroup', message: `[${rule}] ${message}` }));
}

function controllerOf({ metadata }: V1Pod, namespace: string): Subject[] {
  const owner = metadata?.ownerReferences?.find(({ controller }) => controller);
  if (!owner) return [];
  const { apiVersion, kind, name, uid } = owner;
  const isValid = [apiVersion, kind, name, uid].every((text) => validName(text) === text);
  return isValid ? [{ apiVersion, kind, name, namespace, uid }] : [];
}
