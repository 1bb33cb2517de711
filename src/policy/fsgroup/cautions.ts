// The rows of the decision table that keep a volume from its first group, which cannot be taken back.
import { validName } from '../../common/names.ts';
import { howToGetGroup, optIn } from './advice.ts';
import { hasPrivateFile } from './containers.ts';
import { doubtAbout } from './evidence.ts';
import { GROUP_ANNOTATION, HANDS_OFF, INJECT_LABEL } from './markers.ts';
import { refusal, type RowResult, withheld } from './result.ts';
import { findNonRoot, findOwnerSetter, findTokenLoser, isClosed, isWritable, userOf, usersOf } from './users.ts';
import { type DataVolume, lacksGroup, type PodContext } from './volumes.ts';

type Row = (context: PodContext) => RowResult | undefined;

const SPARING_ROWS: Row[] = [privateFiles, existingData, misplacedKey];
const ALL_ROWS: Row[] = [noNonRootUser, setsOwner, ...SPARING_ROWS, tokenAccess];

export function cautionAbout(context: PodContext): RowResult | undefined {
  const { label, affected } = context;
  if (label.value === 'always') return undefined;
  // A Pod must have its claim's group, whoever runs it.
  if (!affected.every(lacksGroup)) return existingData(context) ?? misplacedKey(context);
  const rows = label.value === 'new' ? SPARING_ROWS : ALL_ROWS;
  if (affected.some(isClosed)) return firstOf(rows, context);
  // This Pod works without a group. It gets one where nothing speaks against that, for the Pods that follow.
  if (areAllNew(context) && !firstOf(rows, context)) return undefined;
  return {
    outcome: 'not-needed',
    reason: 'it mounts its volumes read-only, or any user can write to them',
    findings: [],
  };
}

function firstOf(rows: readonly Row[], context: PodContext): RowResult | undefined {
  for (const row of rows) {
    const result = row(context);
    if (result) return result;
  }
  return undefined;
}

function areAllNew(context: PodContext): boolean {
  return context.affected.every((volume) => !doubtAbout(volume, context));
}

/** A root entrypoint may chmod the volume's root, after which every start would walk it. */
function noNonRootUser(context: PodContext): RowResult | undefined {
  const users = usersOf(context.affected);
  if (findNonRoot(users, context)) return undefined;
  for (const container of users) {
    const found = userOf(container, context);
    if (found.user !== 'unknown') continue;
    const problem = `the user of container ${validName(container.name)} is not known. Its image decides, and ${found.why}`;
    // Most Pods on a volume that is in use work as they are, and would be warned at each start.
    if (!areAllNew(context))
      return { outcome: 'may-run-as-root', reason: `${problem}. ${optIn(context)}`, findings: [] };
    return withheld(
      'unknown-user',
      `${problem}. Root needs no group. For any other user, ${howToGetGroup(context)}`,
      context.affected,
    );
  }
  return {
    outcome: 'may-run-as-root',
    reason: 'each container that writes to the volume starts as root',
    findings: [],
  };
}

function setsOwner(context: PodContext): RowResult | undefined {
  for (const volume of context.affected) {
    const setter = findOwnerSetter(volume, context);
    if (!setter) continue;
    const reason = `root init container ${validName(setter.name)} is taken to set the owner of ${volume.label}`;
    return {
      outcome: 'sets-owner',
      reason: `${reason}. If the Pod cannot write, ${howToGetGroup(context)}`,
      findings: [],
    };
  }
  return undefined;
}

function privateFiles(context: PodContext): RowResult | undefined {
  const { spec, mounts, affected } = context;
  const exposed = spec.volumes?.find((volume) => mounts.has(volume.name) && hasPrivateFile(volume));
  if (!exposed) return undefined;
  const problem = `it would make the files of volume ${validName(exposed.name)} readable by the group, and ssh refuses such a key. ${optIn(context)}`;
  return withheld('private-files', problem, affected);
}

function existingData(context: PodContext): RowResult | undefined {
  const causes = new Map<DataVolume, string>();
  for (const volume of context.affected.filter(lacksGroup)) {
    const doubt = doubtAbout(volume, context);
    if (doubt) causes.set(volume, doubt.reason);
  }
  if (causes.size === 0) return undefined;
  const forWritten = optIn(context);
  const forRead = `A group would change its files, even on a read-only mount. To spare them, ${howToGetGroup(context)}`;
  return refusal(
    'existing-data',
    [...causes.keys()],
    (volume) =>
      `${volume.label} may hold data (${causes.get(volume) ?? ''}). ${isWritable(volume) ? forWritten : forRead}`,
  );
}

/** Whoever put it there meant to opt out, or to choose the group. */
function misplacedKey({ pod: { metadata }, affected }: PodContext): RowResult | undefined {
  const isOnPod = (metadata?.annotations?.[GROUP_ANNOTATION] ?? metadata?.labels?.[GROUP_ANNOTATION]) !== undefined;
  return refusal(
    'invalid-label',
    affected.filter((volume) => lacksGroup(volume) && (isOnPod || ('claim' in volume && volume.claim.hasMisplacedKey))),
    ({ label }) => {
      const problem = isOnPod
        ? `${GROUP_ANNOTATION} has no effect on a Pod`
        : `${label} has ${INJECT_LABEL} or the label ${GROUP_ANNOTATION}, and neither works on a claim`;
      return `${problem}. Give ${label} the annotation ${GROUP_ANNOTATION}, with a number or "${HANDS_OFF}", then recreate the Pod`;
    },
  );
}

function tokenAccess(context: PodContext): RowResult | undefined {
  const loser = findTokenLoser(context);
  if (!loser) return undefined;
  const problem = `container ${validName(loser.name)} starts as root, and with a group it could not read its service account token after changing its user. If it stays root or needs no token, ${howToGetGroup(context)}`;
  return withheld('token-access', problem, context.affected);
}
