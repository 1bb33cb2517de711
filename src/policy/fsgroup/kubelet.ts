// What kubelet does with a Pod's fsGroup, for one mounted volume.

/** `walk` gives every file to the group; `delegate` hands the group to the driver. */
export type Action = 'walk' | 'maybe' | 'delegate' | 'ignore';

export interface Prediction {
  action: Action;
  /** A clause that follows "because". */
  reason: string;
  /** An fsType is all that it lacks for a walk. */
  lacksFsType?: boolean;
}

export interface CsiMount {
  /** The CSIDriver's fsGroupPolicy; undefined if there is no such object. */
  policy: string | undefined;
  /** `unknown` before provisioning, since a provisioner may have a default. */
  fsType: 'set' | 'unset' | 'unknown';
  /** The PersistentVolume's, not the claim's. */
  accessModes: readonly string[] | 'inline';
  /** The driver has the capability VOLUME_MOUNT_GROUP. */
  takesMountGroup?: boolean;
}

export const READ_ONLY: Prediction = { action: 'ignore', reason: 'its source is readOnly' };
export const RAW_BLOCK: Prediction = { action: 'ignore', reason: 'it is a raw block device' };

/** `driver` is how the reason should call the driver. */
export function kubeletAction(
  { policy, fsType, accessModes, takesMountGroup }: CsiMount,
  driver = 'the driver',
): Prediction {
  if (takesMountGroup) return { action: 'delegate', reason: `${driver} applies the group itself at mount` };
  if (policy === 'File') return { action: 'walk', reason: `${driver} has fsGroupPolicy File` };
  if (policy === 'None') return { action: 'ignore', reason: `${driver} has fsGroupPolicy None` };

  const rule = `${driver} has ${policy ? 'fsGroupPolicy' : 'no CSIDriver object, which means'} ReadWriteOnceWithFSType`;
  if (
    accessModes !== 'inline' &&
    !accessModes.some((mode) => mode === 'ReadWriteOnce' || mode === 'ReadWriteOncePod')
  ) {
    return { action: 'ignore', reason: `${rule}, and the access mode is not ReadWriteOnce` };
  }
  switch (fsType) {
    case 'set':
      return { action: 'walk', reason: `${rule}, and the volume is ReadWriteOnce with an fsType` };
    case 'unset':
      return { action: 'ignore', reason: `${rule}, and the volume has no fsType`, lacksFsType: true };
    case 'unknown':
      return { action: 'maybe', reason: `${rule}, and the provisioner may set an fsType` };
  }
}
