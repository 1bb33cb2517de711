// The decision table. The first row that matches wins.
import { howToGetGroup, proposedGroup } from './advice.ts';
import { cautionAbout } from './cautions.ts';
import { writersIn } from './containers.ts';
import { chooseGroup, OPENSHIFT_ORIGIN } from './group.ts';
import { groupIgnored, lockedOut } from './ignored.ts';
import { type Grant, GROUP_ANNOTATION, HANDS_OFF, parseGroup } from './markers.ts';
import { findingOn, refusal, type RowResult, type VolumeFinding, withheld } from './result.ts';
import { type DataVolume, isClaimVolume, lacksGroup, type PodContext } from './volumes.ts';

export function applyTable(context: PodContext): RowResult {
  const result = firstMatch(context);
  const { typo } = context.label;
  return typo === undefined || result.outcome === 'opted-out' ? result : despiteTypo(typo, result, context);
}

/** The typo may mean `never`, so no volume gets its first group. One that has a group keeps it, and keeps working. */
function despiteTypo(typo: string, result: RowResult, context: PodContext): RowResult {
  const { affected } = context;
  if (result.outcome === 'injected' && affected.some(lacksGroup)) {
    // Correcting the label is not enough: once this Pod has had them, the volumes are no longer new.
    return withheld('invalid-label', `${typo}. For a group, also ${howToGetGroup(context)}`, affected);
  }
  const findings = [findingOn(affected, 'invalid-label', `Passed over: ${typo}`), ...result.findings];
  return result.outcome === 'kept' ? { ...result, findings, addsChangePolicy: false } : { ...result, findings };
}

function firstMatch(context: PodContext): RowResult {
  return (
    handsOff(context) ??
    ownGroup(context) ??
    missingClaim(context) ??
    noAffectedVolume(context) ??
    cautionAbout(context) ??
    inject(context)
  );
}

function handsOff({ affected }: PodContext): RowResult | undefined {
  const volume = affected.find(({ group }) => group === HANDS_OFF);
  if (!volume) return undefined;
  const owner =
    'claim' in volume && volume.claim.group !== HANDS_OFF ? `the StorageClass of ${volume.label}` : volume.label;
  return { outcome: 'opted-out', reason: `${owner} has ${GROUP_ANNOTATION}: ${HANDS_OFF}`, findings: [] };
}

function ownGroup(context: PodContext): RowResult | undefined {
  const { spec, affected, settings, facts, namespace } = context;
  const { fsGroup: group, fsGroupChangePolicy } = spec.securityContext ?? {};
  if (group === undefined) return undefined;
  const changed = affected.filter((volume) => (parseGroup(volume.group) ?? group) !== group);
  const isWalked = affected.some(({ reach }) => reach.action !== 'delegate');
  // The team never set OpenShift's group, and may set no other.
  const isOpenShifts = group === facts.namespace(namespace)?.openShift?.group;
  return {
    outcome: 'kept',
    reason: isOpenShifts ? `the Pod has fsGroup ${group}, ${OPENSHIFT_ORIGIN}` : `the Pod has its own fsGroup ${group}`,
    addsChangePolicy: settings.addChangePolicy && isWalked && fsGroupChangePolicy === undefined,
    findings: isOpenShifts
      ? lockedOut(context)
      : [...groupIgnored(group, context), ...changed.map((volume) => groupChanged(volume, group))],
    grants: grantsFor(changed, (volume) => volume.group),
  };
}

function missingClaim(context: PodContext): RowResult | undefined {
  const missing = context.volumes.filter(({ kind }) => kind === 'missing-claim');
  if (missing.length === 0) return undefined;
  const group = proposedGroup(context);
  return refusal('claim-missing', missing, ({ label, mounts }) => {
    // This Pod starts as soon as the claim is there, and after that the claim is not new.
    const hint = writersIn(mounts).some(({ user }) => user !== 'root')
      ? `. If it is a new, empty volume, give it the annotation ${GROUP_ANNOTATION}: "${group}"`
      : '';
    return `${label} does not exist. Create it first, then recreate the Pod${hint}`;
  });
}

function noAffectedVolume(context: PodContext): RowResult | undefined {
  if (context.affected.length > 0) return undefined;
  const findings = lockedOut(context);
  return { outcome: 'no-affected-volume', reason: findings[0]?.message ?? 'fsGroup would reach no volume', findings };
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

function groupChanged(volume: DataVolume, group: number): VolumeFinding {
  const old = volume.group ?? '';
  const message = `The Pod's fsGroup ${group} replaces group ${old} of ${volume.label}, so Pods that still run with ${old} may lose access. If you did not mean that, set fsGroup to ${old}.`;
  return findingOn([volume], 'group-changed', message);
}
