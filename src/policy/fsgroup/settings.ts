import type { Mode } from '../mode.ts';

export interface FsGroupSettings {
  mode: Mode;
  default: number;
  addChangePolicy: boolean;
  /** Drivers whose new volumes never count as fresh. */
  skipDrivers: readonly string[];
  /** Drivers with the capability VOLUME_MOUNT_GROUP, which no API object shows. */
  mountGroupDrivers: readonly string[];
}

export const DEFAULT_FS_GROUP_SETTINGS: FsGroupSettings = {
  mode: 'enforce',
  // The group "nonroot" of distroless images.
  default: 65532,
  addChangePolicy: true,
  // It ships with fsGroupPolicy File, and under root squash the walk fails the second mount.
  skipDrivers: ['nfs.csi.k8s.io'],
  mountGroupDrivers: ['file.csi.azure.com', 'smb.csi.k8s.io', 'gcsfuse.csi.storage.gke.io'],
};
