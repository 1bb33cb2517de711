// Which storage is, or will be, behind a claim, and whether it can hold data.
import type { Claim, PersistentVolume, StorageClass, VolumeFacts } from './model.ts';
import type { FsGroupSettings } from './settings.ts';

/** Long enough for a first Pod that follows its claim; too short for a volume to gather a history. */
const FRESH_FOR_MS = 10 * 60_000;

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

/** A class may have thousands of spare volumes, and a Pod thousands of claims. Equal values are mostly one object. */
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

/** Why the claim's spec does not promise a new, empty volume; undefined if it does. */
export function whyNotProvisionedEmpty(
  claim: Claim,
  facts: VolumeFacts,
  settings: FsGroupSettings,
): string | undefined {
  const driver = classOf(claim, facts)?.driver;
  if (driver === undefined) return 'no StorageClass provisions it';
  if (settings.skipDrivers.includes(driver)) return `its driver ${driver} is in fsGroup.skipDrivers`;
  return claim.filledBy && `it has ${claim.filledBy}`;
}

/** Why the volume behind the claim may not be new; undefined if it is. */
export function whyNotNew(claim: Claim, { volume, candidates }: Binding, now: number): string | undefined {
  if (!volume) {
    if (claim.volumeName) return 'it names a PersistentVolume';
    return candidates.length > 0 ? 'it could bind an existing PersistentVolume' : undefined;
  }
  if (!volume.isProvisioned || volume.claimUid !== claim.uid || !(volume.createdAt >= claim.createdAt)) {
    return 'its PersistentVolume was not provisioned for it';
  }
  return now - volume.createdAt < FRESH_FOR_MS ? undefined : 'its PersistentVolume is over ten minutes old';
}
