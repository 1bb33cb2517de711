// The fixes that messages offer to a team.
import { validName } from '../../common/names.ts';
import { listOf } from '../../common/text.ts';
import { chooseGroup } from './group.ts';
import { GROUP_ANNOTATION } from './markers.ts';
import type { Reach } from './reach.ts';
import { isWritable } from './users.ts';
import { type DataVolume, isClaimVolume, lacksGroup, type PodContext } from './volumes.ts';

const MAX_NAMED_VOLUMES = 5;

export function proposedGroup(context: PodContext): number {
  const choice = chooseGroup(context);
  return 'group' in choice ? choice.group : context.settings.default;
}

/** The steps cover every volume that lacks a group, since none is new once this Pod has had it. */
export function howToGetGroup(context: PodContext): string {
  const lacking = context.affected.filter(lacksGroup);
  const [written, read] = [lacking.filter(isWritable), lacking.filter((volume) => !isWritable(volume))];
  const steps = [];
  if (read.length > 0) steps.push(listOf(read.map(howToSpare), MAX_NAMED_VOLUMES));
  if (written.length > 0) steps.push(howToGive(written, context));
  return steps.join('. Then ');
}

/** For a group that may do harm. */
export function optIn(context: PodContext): string {
  return `If the Pod can write, do nothing: a group can stop a database from starting. To open all files to a group, for good, ${howToGetGroup(context)}`;
}

/**
 * The first way can be kept in Git. Both need a new Pod, since a StatefulSet does not replace one that is not ready.
 * The command stands last, so that it can be pasted.
 */
function howToGive(volumes: readonly DataVolume[], context: PodContext): string {
  const group = proposedGroup(context);
  const inManifest = `add "fsGroup: ${group}" to the Pod's spec.securityContext`;
  if (!volumes.every(isClaimVolume) || volumes.length > MAX_NAMED_VOLUMES) return inManifest;
  const claims = [...new Set(volumes.map(({ claim }) => validName(claim.name)))].join(' ');
  return `${inManifest} or run this, then recreate the Pod: kubectl -n ${context.namespace} annotate pvc ${claims} ${GROUP_ANNOTATION}=${group}`;
}

/** Only `readOnly` on a volume's source keeps kubelet from changing its files. */
function howToSpare({ name, kind }: DataVolume): string {
  if (kind === 'ephemeral')
    return `give volume ${validName(name)} a claim of its own, with "readOnly: true" beside claimName`;
  return `add "readOnly: true" ${kind === 'claim' ? 'beside claimName in' : 'to the source of'} volume ${validName(name)}`;
}

/** For storage that ignores a group. */
export function otherStorage({ lacksFsType }: Reach): string {
  return lacksFsType
    ? 'Make the claim anew, with a StorageClass that has the parameter csi.storage.k8s.io/fstype.'
    : "Make a new claim with another StorageClass, or have an admin set the owner in the storage's own options.";
}
