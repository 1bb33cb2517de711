// The decision table. The first row that matches wins.
import { validName } from '../../common/names.ts';
import { hasPrivateFile } from './containers.ts';
import { doubtAbout } from './evidence.ts';
import { chooseGroup } from './group.ts';
import { type Grant, GROUP_ANNOTATION, HANDS_OFF, INJECT_LABEL, parseGroup } from './markers.ts';
import { findingOn, type Refusal, type RowResult, type VolumeFinding } from './result.ts';
import { type DataVolume, isClaimVolume, lacksGroup, type PodContext } from './volumes.ts';

type Row = (context: PodContext) => RowResult | undefined;

const ROWS: Row[] = [handsOff, ownGroup, missingClaim, noAffectedVolume];
/** The label `always` skips the rows that are added here. */
const CAUTIOUS_ROWS: Row[] = [...ROWS, mayRunAsRoot, privateFiles, existingData, misplacedKey];

export function applyTable(context: PodContext): RowResult {
  const result = firstMatch(context);
  const { typo } = context.label;
  return typo === undefined || result.outcome === 'opted-out' ? result : despiteTypo(typo, result, context);
}

/** The typo may mean `never`, so no volume gets its first group. One that has a group keeps it, and keeps working. */
function despiteTypo(typo: string, result: RowResult, { affected }: PodContext): RowResult {
  if (result.outcome === 'injected' && affected.some(lacksGroup)) return withheld('invalid-label', typo, affected);
  const findings = [findingOn(affected, 'invalid-label', `Passed over: ${typo}`), ...result.findings];
  return result.outcome === 'kept' ? { ...result, findings, addsChangePolicy: false } : { ...result, findings };
}

function firstMatch(context: PodContext): RowResult {
  for (const row of context.label.value === 'always' ? ROWS : CAUTIOUS_ROWS) {
    const result = row(context);
    if (result) return result;
  }
  return inject(context);
}

function handsOff({ affected }: PodContext): RowResult | undefined {
  const volume = affected.find(({ group }) => group === HANDS_OFF);
  return (
    volume && { outcome: 'opted-out', reason: `${volume.label} has ${GROUP_ANNOTATION}: ${HANDS_OFF}`, findings: [] }
  );
}

function ownGroup({ spec, volumes, affected, settings }: PodContext): RowResult | undefined {
  const { fsGroup: group, fsGroupChangePolicy } = spec.securityContext ?? {};
  if (group === undefined) return undefined;
  const changed = affected.filter((volume) => (parseGroup(volume.group) ?? group) !== group);
  const isWalked = affected.some(({ reach }) => reach.action !== 'delegate');
  return {
    outcome: 'kept',
    reason: `the Pod has its own fsGroup ${group}`,
    addsChangePolicy: settings.addChangePolicy && isWalked && fsGroupChangePolicy === undefined,
    findings: [
      ...volumes.filter(isWritableAndIgnored).map((volume) => groupIgnored(volume, group)),
      ...changed.map((volume) => groupChanged(volume, group)),
    ],
    grants: grantsFor(changed, (volume) => volume.group),
  };
}

function missingClaim(context: PodContext): RowResult | undefined {
  const missing = context.volumes.filter(({ kind }) => kind === 'missing-claim');
  if (missing.length === 0) return undefined;
  const group = proposedGroup(context);
  return refusal('claim-missing', missing, ({ label, mounts }) => {
    // This Pod starts as soon as the claim is there, and after that the claim is not new.
    const hint = mounts.some(({ isNonRoot }) => isNonRoot)
      ? `. If it is a new, empty volume, give it the annotation ${GROUP_ANNOTATION}: "${group}"`
      : '';
    return `${label} does not exist. Create it first, then recreate the Pod${hint}`;
  });
}

function noAffectedVolume({ volumes, affected }: PodContext): RowResult | undefined {
  if (affected.length > 0) return undefined;
  const findings = volumes.filter(isWritableAndIgnored).flatMap(lockedOut);
  return { outcome: 'no-affected-volume', reason: findings[0]?.message ?? 'fsGroup would reach no volume', findings };
}

/** A root entrypoint may chmod the volume's root, after which every start would walk it. */
function mayRunAsRoot({ affected }: PodContext): RowResult | undefined {
  if (affected.some((volume) => !lacksGroup(volume) || volume.mounts.some(({ isNonRoot }) => isNonRoot)))
    return undefined;
  return {
    outcome: 'may-run-as-root',
    reason: 'no container that mounts the volume sets runAsNonRoot, or a runAsUser above 0',
    findings: [],
  };
}

function privateFiles(context: PodContext): RowResult | undefined {
  const { spec, mounts, affected } = context;
  if (!affected.every(lacksGroup)) return undefined;
  const exposed = spec.volumes?.find((volume) => mounts.has(volume.name) && hasPrivateFile(volume));
  if (!exposed) return undefined;
  const problem = `it would make the files of volume ${validName(exposed.name)} readable by the group, and ssh refuses such a key. ${optIn(affected, proposedGroup(context), context)}`;
  return withheld('private-files', problem, affected);
}

function existingData(context: PodContext): RowResult | undefined {
  const causes = new Map<DataVolume, string>();
  for (const volume of context.affected.filter(lacksGroup)) {
    const doubt = doubtAbout(volume, context);
    if (doubt) causes.set(volume, doubt.reason);
  }
  if (causes.size === 0) return undefined;
  const group = proposedGroup(context);
  return refusal(
    'existing-data',
    [...causes.keys()],
    (volume) => `${volume.label} may hold data (${causes.get(volume) ?? ''}). ${optIn([volume], group, context)}`,
  );
}

/** Whoever put it there meant to opt out, or to choose the group, and a first group cannot be taken back. */
function misplacedKey({ pod: { metadata }, affected }: PodContext): RowResult | undefined {
  const isOnPod = (metadata?.annotations?.[GROUP_ANNOTATION] ?? metadata?.labels?.[GROUP_ANNOTATION]) !== undefined;
  return refusal(
    'invalid-label',
    affected.filter((volume) => lacksGroup(volume) && (isOnPod || ('claim' in volume && volume.claim.hasMisplacedKey))),
    ({ label }) =>
      `${isOnPod ? 'the Pod' : label} has a paasgate.io key where it has no effect. Give ${label} the annotation ${GROUP_ANNOTATION}, with a number or "${HANDS_OFF}"`,
  );
}

function proposedGroup(context: PodContext): number {
  const choice = chooseGroup(context);
  return 'group' in choice ? choice.group : context.settings.default;
}

/** How to get a group all the same. It must still work once this Pod has used the volumes. */
function optIn(volumes: readonly DataVolume[], group: number, { namespace }: PodContext): string {
  const claims = volumes.filter(isClaimVolume).map(({ claim }) => claim.name);
  const step =
    claims.length === volumes.length
      ? `run this and recreate the Pod: kubectl -n ${namespace} annotate pvc ${claims.join(' ')} ${GROUP_ANNOTATION}=${group}`
      : `put the label ${INJECT_LABEL}: always in the Pod's manifest or template`;
  return `If the Pod can write, do nothing: a group can stop a database from starting. To make all its files writable by group ${group}, for good, ${step}`;
}

function inject(context: PodContext): RowResult {
  const choice = chooseGroup(context);
  if ('problem' in choice) return withheld(choice.outcome, choice.problem, context.affected);
  return {
    outcome: 'injected',
    reason: choice.origin,
    group: choice.group,
    addsChangePolicy: context.spec.securityContext?.fsGroupChangePolicy === undefined,
    findings: [],
    grants: grantsFor(context.affected),
  };
}

function grantsFor(volumes: readonly DataVolume[], replaced?: (volume: DataVolume) => string | undefined): Grant[] {
  const byUid = new Map<string, Grant>();
  for (const volume of volumes.filter(isClaimVolume)) {
    const { uid } = volume.claim;
    if (uid !== undefined) byUid.set(uid, { uid, replaces: replaced?.(volume) });
  }
  return [...byUid.values()];
}

function isWritableAndIgnored({ reach, mounts }: DataVolume): boolean {
  return reach.isCsi === true && reach.action === 'ignore' && mounts.some(({ readOnly }) => !readOnly);
}

const USE_OTHER_STORAGE = "Use another StorageClass, or set the owner in the storage's own options.";

function lockedOut(volume: DataVolume): VolumeFinding[] {
  const mount = volume.mounts.find(({ isNonRoot, readOnly }) => isNonRoot && !readOnly);
  if (!mount) return [];
  const message = `Non-root container ${validName(mount.container)} may be unable to write to ${volume.label}, and fsGroup cannot help: ${volume.reach.reason}. ${USE_OTHER_STORAGE}`;
  return [findingOn([volume], 'locked-out', message)];
}

function groupIgnored(volume: DataVolume, group: number): VolumeFinding {
  const message = `fsGroup ${group} will not apply to ${volume.label}: ${volume.reach.reason}. ${USE_OTHER_STORAGE}`;
  return findingOn([volume], 'group-ignored', message);
}

function groupChanged(volume: DataVolume, group: number): VolumeFinding {
  const old = volume.group ?? '';
  const message = `The Pod's fsGroup ${group} takes ${volume.label} from group ${old}, and Pods that run with ${old} may lose access. To keep it, set fsGroup to ${old}.`;
  return findingOn([volume], 'group-changed', message);
}

/** No group, for one problem that concerns all of `volumes`. */
function withheld(outcome: Refusal, problem: string, volumes: readonly DataVolume[]): RowResult {
  return {
    outcome,
    reason: problem,
    findings: [findingOn(volumes, outcome, `No fsGroup was set: ${problem}`)],
  };
}

/** No group, with a problem for each of `volumes`, if there are any. */
function refusal(
  outcome: Refusal,
  volumes: DataVolume[],
  problemOf: (volume: DataVolume) => string,
): RowResult | undefined {
  const results = volumes.map((volume) => withheld(outcome, problemOf(volume), [volume]));
  return results[0] && { ...results[0], findings: results.flatMap(({ findings }) => findings) };
}
