// Which storage is, or will be, behind a claim.
import type { Claim, PersistentVolume, StorageClass, VolumeFacts } from './model.ts';

export interface Binding {
  /** The claim's PersistentVolume, if it has one. */
  volume: PersistentVolume | undefined;
  /** Existing volumes that an unbound claim could still get: one of each sort that kubelet could tell apart. */
  candidates: readonly PersistentVolume[];
}

export function bindingOf(claim: Claim, facts: VolumeFacts): Binding {
  if (claim.volumeName) return { volume: facts.persistentVolume(claim.volumeName), candidates: [] };
  const open = facts.volumesOpenTo(claim, claim.className ?? classOf(claim, facts)?.name ?? '');
  // A provisioner makes the volume a moment before the claim names it.
  const volume = open.find(({ claimUid }) => claimUid !== undefined && claimUid === claim.uid);
  return { volume, candidates: volume ? [] : candidatesAmong(open, claim) };
}

/** One volume of each sort, since a class may have thousands. `shared` has made most equal values one object. */
function candidatesAmong(open: readonly PersistentVolume[], claim: Claim): PersistentVolume[] {
  const candidates: PersistentVolume[] = [];
  for (const offer of open) {
    const isKnown = candidates.some((it) => it.source === offer.source && it.accessModes === offer.accessModes);
    if (!isKnown && !offer.claimUid && suits(offer, claim)) candidates.push(offer);
  }
  return candidates;
}

function suits(offer: PersistentVolume, claim: Claim): boolean {
  return (
    offer.bytes >= claim.bytes &&
    offer.isBlock === claim.isBlock &&
    claim.accessModes.every((mode) => offer.accessModes.includes(mode))
  );
}

export function classOf({ className }: Claim, facts: VolumeFacts): StorageClass | undefined {
  const classes = facts.storageClasses();
  if (className !== undefined) return classes.find(({ name }) => name === className);
  // As the API server picks: the newest, then the first by name.
  const defaults = classes.filter(({ isDefault }) => isDefault);
  return defaults.sort((a, b) => b.createdAt - a.createdAt || (a.name < b.name ? -1 : 1))[0];
}
