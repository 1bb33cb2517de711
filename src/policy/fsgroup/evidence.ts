// Whether a volume is new. A wrong "no" costs a warning and a wrong "yes" costs data, so only evidence gives a yes.
import { validName } from '../../common/names.ts';
import { type Binding, classOf } from './binding.ts';
import type { Claim, PersistentVolume } from './model.ts';
import type { DataVolume, PodContext } from './volumes.ts';

type Context = Pick<PodContext, 'pod' | 'facts' | 'settings'>;

/** Why a volume may hold data. */
export interface Doubt {
  reason: string;
}

/** The one doubt that a running webhook may not have where `check` and `audit` do. */
export const UNWATCHED: Doubt = { reason: 'paasgate has not watched it since it was bound' };

/** Provisioners can be told to shorten the uid in a volume's name. This many digits rule out chance. */
const UID_DIGITS = 8;

/** For a volume that has no group. Undefined if it is new. */
export function doubtAbout(volume: DataVolume, context: Context): Doubt | undefined {
  if (volume.kind === 'missing-claim') return { reason: 'its claim does not exist' };
  if (volume.kind === 'inline') return { reason: 'an inline volume may name existing storage' };
  const reason = whyNotProvisionedEmpty(volume.claim, context) ?? whyNotMadeFor(volume.claim, volume.binding);
  if (reason !== undefined) return { reason };
  // A template's claim is made after its Pod, so no other Pod has had it.
  return volume.kind === 'claim' ? doubtAboutUse(volume.claim, context) : undefined;
}

function whyNotProvisionedEmpty(claim: Claim, { facts, settings }: Context): string | undefined {
  const { driver, fillingKey } = classOf(claim, facts) ?? {};
  if (driver === undefined) return 'no StorageClass provisions it';
  if (settings.skipDrivers.includes(driver)) return `on this cluster no volume of driver ${driver} counts as new`;
  if (claim.hasDataSource) return 'it has a data source';
  if (claim.hasSelector) return 'it has a selector';
  if (claim.fillingKey !== undefined) return `it is marked with ${validName(claim.fillingKey)}`;
  return fillingKey && `its StorageClass has the parameter ${validName(fillingKey)}`;
}

function whyNotMadeFor(claim: Claim, { volume, candidates }: Binding): string | undefined {
  if (volume) return wasProvisionedFor(claim, volume) ? undefined : 'its PersistentVolume was not provisioned for it';
  if (claim.volumeName) return 'it names a PersistentVolume';
  return candidates.length > 0 ? 'it could bind an existing PersistentVolume' : undefined;
}

/**
 * People and restores copy the provisioner's annotations, and the binder fills in the claimRef. But a provisioner
 * names its volume after the claim's uid, and no volume that was there before the claim can have such a name.
 */
function wasProvisionedFor({ uid }: Claim, { name, isProvisioned, claimUid }: PersistentVolume): boolean {
  if (uid === undefined || claimUid !== uid || !isProvisioned) return false;
  return name.replaceAll('-', '').includes(uid.replaceAll('-', '').slice(0, UID_DIGITS));
}

function doubtAboutUse(claim: Claim, { facts, pod }: Context): Doubt | undefined {
  const isBound = claim.volumeName !== undefined;
  // No Pod starts on an unbound claim, but another that waits for it may be the first to write.
  const user = facts
    .podsMounting(claim)
    .find(({ name, isPending }) => isBound || (isPending && name !== pod.metadata?.name));
  if (user) return { reason: `Pod ${user.name} already mounts it` };
  if (!isBound) return undefined;
  const history = facts.historyOf(claim);
  const [earlier] = history?.users ?? [];
  if (earlier) return { reason: `Pod ${earlier.name} has had it` };
  if (claim.wasScheduled) return { reason: 'a Pod that is gone has had it' };
  return history ? undefined : UNWATCHED;
}
