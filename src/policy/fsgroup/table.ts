// The decision table. The first row that matches wins.
import { validName } from '../../common/names.ts';
import type { RuleId } from '../finding.ts';
import { hasPrivateFile } from './containers.ts';
import { chooseGroup } from './group.ts';
import { GROUP_ANNOTATION, HANDS_OFF, INJECT_LABEL, injectedGroupOf, parseGroup } from './markers.ts';
import { type Concern, recordsFor, type Ruling, type Situation } from './situation.ts';
import { type DataVolume, whyNotFresh } from './volumes.ts';

type Row = (situation: Situation) => Ruling | undefined;

const ROWS: Row[] = [handsOff, ownGroup, missingClaim, noAffectedVolume];
/** These spare existing data and root's habits; the label `always` skips them. */
const CAUTIOUS_ROWS: Row[] = [...ROWS, mayRunAsRoot, privateFiles, existingData, misplacedKey];

export function rule(situation: Situation): Ruling {
  const ruling = firstRuling(situation);
  const { slip } = situation.label;
  return slip === undefined || ruling.outcome === 'opted-out' ? ruling : despiteSlip(slip, ruling, situation);
}

/** The slip may mean `never`, so no volume gets its first group. One that has a group keeps it, and keeps working. */
function despiteSlip(slip: string, ruling: Ruling, { affected, numbered }: Situation): Ruling {
  if (ruling.group !== undefined && numbered.length < affected.length) return withheld('invalid-label', slip, affected);
  const concern: Concern = { rule: 'invalid-label', message: `Passed over: ${slip}`, volumes: affected };
  const addsChangePolicy = ruling.group !== undefined;
  return { ...ruling, addsChangePolicy, concerns: [concern, ...(ruling.concerns ?? [])] };
}

function firstRuling(situation: Situation): Ruling {
  for (const row of situation.label.value === 'always' ? ROWS : CAUTIOUS_ROWS) {
    const ruling = row(situation);
    if (ruling) return ruling;
  }
  return inject(situation);
}

function handsOff({ numbered }: Situation): Ruling | undefined {
  const volume = numbered.find(({ claim }) => claim?.group === HANDS_OFF);
  return volume && { outcome: 'opted-out', reason: `${volume.label} has ${GROUP_ANNOTATION}: ${HANDS_OFF}` };
}

function ownGroup({ pod, spec, volumes, affected, numbered, settings }: Situation): Ruling | undefined {
  const group = spec.securityContext?.fsGroup;
  if (group === undefined) return undefined;
  const renumbered = numbered.filter(({ claim }) => (parseGroup(claim?.group ?? '') ?? group) !== group);
  // paasgate sees its own work again when it is reinvoked, and when the stored Pod confirms a record.
  const unrecorded =
    injectedGroupOf(pod) === undefined ? [] : affected.filter(({ claim }) => claim?.group === undefined);
  return {
    outcome: 'kept',
    reason: `the Pod has its own fsGroup ${group}`,
    addsChangePolicy: settings.addChangePolicy && affected.some(({ reach }) => reach.action !== 'delegate'),
    concerns: [
      ...volumes.filter(isWritableAndIgnored).map((volume) => groupIgnored(volume, group)),
      ...renumbered.map((volume) => groupChanged(volume, group)),
    ],
    records: recordsFor([...renumbered, ...unrecorded], group),
  };
}

function missingClaim(situation: Situation): Ruling | undefined {
  const missing = situation.volumes.filter(({ kind }) => kind === 'missing-claim');
  if (missing.length === 0) return undefined;
  const group = proposedGroup(situation);
  return refusal('claim-missing', missing, ({ label, mounts }) => {
    // This Pod starts as soon as the claim is there, and after that the claim is not fresh.
    const hint = mounts.some(({ isNonRoot }) => isNonRoot)
      ? `. If it is a new, empty volume, give it the annotation ${GROUP_ANNOTATION}: "${group}"`
      : '';
    return `${label} does not exist. Create it first, then recreate the Pod${hint}`;
  });
}

function noAffectedVolume({ volumes, affected }: Situation): Ruling | undefined {
  if (affected.length > 0) return undefined;
  const concerns = volumes.filter(isWritableAndIgnored).flatMap(lockedOut);
  return { outcome: 'no-affected-volume', reason: concerns[0]?.message ?? 'fsGroup would reach no volume', concerns };
}

/** A root entrypoint may chmod the volume's root, after which every start would walk it. */
function mayRunAsRoot({ affected, numbered }: Situation): Ruling | undefined {
  if (numbered.length > 0 || affected.some(({ mounts }) => mounts.some(({ isNonRoot }) => isNonRoot))) return undefined;
  return {
    outcome: 'may-run-as-root',
    reason: 'no container that mounts the volume sets runAsNonRoot, or a runAsUser above 0',
  };
}

function privateFiles(situation: Situation): Ruling | undefined {
  const { spec, mounts, affected, numbered } = situation;
  if (numbered.length > 0) return undefined;
  const exposed = spec.volumes?.find((volume) => mounts.has(volume.name) && hasPrivateFile(volume));
  if (!exposed) return undefined;
  const problem = `it would make the files of volume ${validName(exposed.name)} readable by the group, and ssh refuses such a key. ${optIn(affected, proposedGroup(situation), situation)}`;
  return withheld('private-files', problem, affected);
}

function existingData(situation: Situation): Ruling | undefined {
  const causes = new Map<DataVolume, string>();
  for (const volume of situation.affected) {
    const cause = volume.claim?.group === undefined ? whyNotFresh(volume, situation) : undefined;
    if (cause) causes.set(volume, cause);
  }
  if (causes.size === 0) return undefined;
  const group = proposedGroup(situation);
  return refusal(
    'existing-data',
    [...causes.keys()],
    (volume) => `${volume.label} may hold data (${causes.get(volume) ?? ''}). ${optIn([volume], group, situation)}`,
  );
}

/** Whoever put it there meant to opt out, or to choose the group, and a first group cannot be taken back. */
function misplacedKey({ pod: { metadata }, affected }: Situation): Ruling | undefined {
  const open = affected.filter(({ claim }) => claim?.group === undefined);
  const isOnPod = (metadata?.annotations?.[GROUP_ANNOTATION] ?? metadata?.labels?.[GROUP_ANNOTATION]) !== undefined;
  return refusal(
    'invalid-label',
    open.filter(({ claim }) => isOnPod || claim?.hasMisplacedKey),
    ({ label }) =>
      `${isOnPod ? 'the Pod' : label} has a paasgate.io key where it has no effect. Give ${label} the annotation ${GROUP_ANNOTATION}, with a number or "${HANDS_OFF}"`,
  );
}

function proposedGroup(situation: Situation): number {
  const choice = chooseGroup(situation);
  return 'group' in choice ? choice.group : situation.settings.default;
}

/** How to get a group all the same. It must still work once this Pod has used the volumes. */
function optIn(volumes: readonly DataVolume[], group: number, { namespace }: Situation): string {
  const claims = volumes.flatMap(({ kind, claim }) => (kind === 'claim' && claim ? claim.name : []));
  const step =
    claims.length === volumes.length
      ? `run this and recreate the Pod: kubectl -n ${namespace} annotate pvc ${claims.join(' ')} ${GROUP_ANNOTATION}=${group}`
      : `put the label ${INJECT_LABEL}: always in the Pod's manifest or template`;
  return `If the Pod can write, do nothing: a group can stop a database from starting. To make all its files writable by group ${group}, for good, ${step}`;
}

function inject(situation: Situation): Ruling {
  const choice = chooseGroup(situation);
  if ('problem' in choice) return withheld(choice.outcome, choice.problem, situation.affected);
  const unrecorded = situation.affected.filter(({ claim }) => claim?.group === undefined);
  const { group, origin } = choice;
  return { outcome: 'injected', reason: origin, group, addsChangePolicy: true, records: recordsFor(unrecorded, group) };
}

function isWritableAndIgnored({ reach, mounts }: DataVolume): boolean {
  return reach.isCsi === true && reach.action === 'ignore' && mounts.some(({ readOnly }) => !readOnly);
}

const USE_OTHER_STORAGE = "Use another StorageClass, or set the owner in the storage's own options.";

function lockedOut(volume: DataVolume): Concern[] {
  const mount = volume.mounts.find(({ isNonRoot, readOnly }) => isNonRoot && !readOnly);
  if (!mount) return [];
  const message = `Non-root container ${validName(mount.container)} may be unable to write to ${volume.label}, and fsGroup cannot help: ${volume.reach.reason}. ${USE_OTHER_STORAGE}`;
  return [{ rule: 'locked-out', message, volumes: [volume] }];
}

function groupIgnored(volume: DataVolume, group: number): Concern {
  const message = `fsGroup ${group} will not apply to ${volume.label}: ${volume.reach.reason}. ${USE_OTHER_STORAGE}`;
  return { rule: 'group-ignored', message, volumes: [volume] };
}

function groupChanged(volume: DataVolume, group: number): Concern {
  const old = volume.claim?.group ?? '';
  const message = `The Pod's fsGroup ${group} takes ${volume.label} from group ${old}, and Pods that run with ${old} may lose access. To keep it, set fsGroup to ${old}.`;
  return { rule: 'group-changed', message, volumes: [volume] };
}

/** No group, for one problem that concerns all of `volumes`. */
function withheld(outcome: Ruling['outcome'] & RuleId, problem: string, volumes: readonly DataVolume[]): Ruling {
  return {
    outcome,
    reason: problem,
    concerns: [{ rule: outcome, message: `No fsGroup was set: ${problem}`, volumes }],
  };
}

/** No group, with a problem for each of `volumes`, if there are any. */
function refusal(
  outcome: Ruling['outcome'] & RuleId,
  volumes: DataVolume[],
  problemOf: (volume: DataVolume) => string,
): Ruling | undefined {
  const rulings = volumes.map((volume) => withheld(outcome, problemOf(volume), [volume]));
  return rulings[0] && { ...rulings[0], concerns: rulings.flatMap(({ concerns = [] }) => concerns) };
}
