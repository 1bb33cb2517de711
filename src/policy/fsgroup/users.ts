// Who runs a Pod's containers. Asking for an image's user may cost a look-up, so each question asks as little as it can.
import { type Container, containersIn, writersIn } from './containers.ts';
import { type ImageUser, matchesImage, NOT_ASKED } from './images.ts';
import type { Context, DataVolume, PodContext } from './volumes.ts';

type Asking = Pick<Context, 'settings' | 'imageUser'>;

/** By the manifest, else by the admin's patterns, else by the image. */
export function userOf({ user, image }: Container, { settings, imageUser }: Asking): ImageUser {
  if (user) return { user };
  if (matchesImage(settings.nonRootImages, image)) return { user: 'non-root' };
  return imageUser?.(image) ?? NOT_ASKED;
}

/** The first that is known not to be root. */
export function findNonRoot(containers: readonly Container[], context: Asking): Container | undefined {
  const find = (asking: Asking): Container | undefined =>
    containers.find((it) => userOf(it, asking).user === 'non-root');
  return find({ settings: context.settings }) ?? find(context);
}

export function isWritable({ mounts }: DataVolume): boolean {
  return mounts.some(({ readOnly }) => !readOnly);
}

/** Whether a process that is not root would need a group to write to it. */
export function isClosed(volume: DataVolume): boolean {
  return !volume.reach.isOpen && isWritable(volume);
}

/** Those that write to the volumes. Readers count where there are none: a volume that they have had is no longer new. */
export function usersOf(volumes: readonly DataVolume[]): Container[] {
  const mounts = volumes.flatMap((volume) => volume.mounts);
  const writers = writersIn(mounts);
  return writers.length > 0 ? writers : containersIn(mounts);
}

/** A root init container that can write to a volume is taken to set its owner. */
export function findOwnerSetter(volume: DataVolume, context: Asking): Container | undefined {
  return writersIn(volume.mounts).find((it) => it.isInit && userOf(it, context).user === 'root');
}

/**
 * With an fsGroup, kubelet makes a service account token 0640 in place of 0644. A process that starts as root and
 * changes its user, as gosu and su do, loses the Pod's groups and so the token.
 */
export function findTokenLoser(context: PodContext): Container | undefined {
  const { spec, containers, mounts, getsToken } = context;
  const tokens =
    spec.volumes?.filter(({ projected }) => projected?.sources?.some((it) => it.serviceAccountToken)) ?? [];
  const holders = getsToken ? containers : containersIn(tokens.flatMap(({ name }) => mounts.get(name) ?? []));
  return holders.find((it) => !it.isInit && it.canChangeUser && userOf(it, context).user === 'root');
}
