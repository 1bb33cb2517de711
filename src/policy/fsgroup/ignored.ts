// The warnings about storage that a group does not reach.
import { validName } from '../../common/names.ts';
import { warning, type Finding } from '../finding.ts';
import { otherStorage } from './advice.ts';
import { bindingOf } from './binding.ts';
import type { PendingPod } from './claim-user.ts';
import { writersIn } from './containers.ts';
import { injectLabelOf } from './label.ts';
import { HANDS_OFF, INJECT_LABEL } from './markers.ts';
import type { Claim } from './model.ts';
import { isPlatformNamespace } from './openshift.ts';
import { reachOfClaim, type StorageContext } from './reach.ts';
import { findingOn, type VolumeFinding } from './result.ts';
import { findNonRoot, findOwnerSetter, isClosed } from './users.ts';
import { claimLabel, type DataVolume, effectiveGroupOf, type PodContext } from './volumes.ts';

type Storage = Pick<DataVolume, 'label' | 'reach'>;

function ignoringVolumes({ volumes }: PodContext): DataVolume[] {
  return volumes.filter(
    (it) => it.reach.isCsi && it.reach.action === 'ignore' && it.group !== HANDS_OFF && isClosed(it),
  );
}

/** For a Pod whose team has set no group. */
export function lockedOut(context: PodContext): VolumeFinding[] {
  return ignoringVolumes(context).flatMap((volume) => {
    const writer = findNonRoot(writersIn(volume.mounts), context);
    if (!writer || findOwnerSetter(volume, context)) return [];
    return findingOn([volume], 'locked-out', cannotWrite(`Non-root container ${validName(writer.name)}`, volume));
  });
}

/** For a Pod with its own group. */
export function groupIgnored(group: number, context: PodContext): VolumeFinding[] {
  return ignoringVolumes(context)
    .filter(
      (volume) => writersIn(volume.mounts).some(({ user }) => user !== 'root') && !findOwnerSetter(volume, context),
    )
    .map((volume) => findingOn([volume], 'group-ignored', willNotApply(group, volume)));
}

/** A provisioner may or may not set an fsType, so a Pod that is admitted before its volume exists can be told only then. */
export function ignoredAfterAll(pod: PendingPod, claim: Claim, context: StorageContext): Finding | undefined {
  const { facts } = context;
  const { fsGroup, namespace, inject } = pod;
  if (fsGroup === undefined || !pod.countsOnGroup.includes(claim.name)) return undefined;
  const binding = bindingOf(claim, facts);
  const storage = { label: claimLabel(claim.name), reach: reachOfClaim(claim, binding, context) };
  if (!binding.volume || !storage.reach.lacksFsType || storage.reach.isOpen) return undefined;
  const label = injectLabelOf({ labels: inject === undefined ? {} : { [INJECT_LABEL]: inject } }, { facts, namespace });
  if (label.value === 'never' || isPlatformNamespace(namespace) || effectiveGroupOf(claim, facts) === HANDS_OFF)
    return undefined;
  return fsGroup === facts.namespace(namespace)?.openShift?.group
    ? warning('locked-out', cannotWrite('The Pod', storage))
    : warning('group-ignored', willNotApply(fsGroup, storage));
}

function cannotWrite(who: string, { label, reach }: Storage): string {
  return `${who} may be unable to write to ${label}, and fsGroup cannot help: ${reach.reason}. ${otherStorage(reach)}`;
}

function willNotApply(group: number, { label, reach }: Storage): string {
  return `fsGroup ${group} will not apply to ${label}: ${reach.reason}. ${otherStorage(reach)}`;
}
