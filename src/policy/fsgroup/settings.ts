import type { Mode } from '../mode.ts';
import { MOUNT_GROUP_DRIVERS } from './drivers.ts';

export interface RegistrySettings {
  /** The hosts that may be asked for an image's user. */
  registries: readonly string[];
  /** By registry, the host that is asked in its place, perhaps with a path. */
  mirrors: Readonly<Record<string, string>>;
  dockerConfigFile?: string;
}

export interface FsGroupSettings extends RegistrySettings {
  mode: Mode;
  default: number;
  addChangePolicy: boolean;
  /** Drivers whose new volumes never count as new. */
  skipDrivers: readonly string[];
  /** Drivers with the capability VOLUME_MOUNT_GROUP, which no API object shows. */
  mountGroupDrivers: readonly string[];
  /** Patterns for the images that do not start as root. */
  nonRootImages: readonly string[];
}

export const DEFAULT_FS_GROUP_SETTINGS: FsGroupSettings = {
  mode: 'enforce',
  // The group "nonroot" of distroless images.
  default: 65532,
  addChangePolicy: true,
  // It ships with fsGroupPolicy File, and under root squash the walk fails the second mount.
  skipDrivers: ['nfs.csi.k8s.io'],
  mountGroupDrivers: MOUNT_GROUP_DRIVERS,
  nonRootImages: [],
  registries: [
    'docker.io',
    'ghcr.io',
    'quay.io',
    'gcr.io',
    'registry.k8s.io',
    'public.ecr.aws',
    'mcr.microsoft.com',
    'registry.gitlab.com',
    'registry.access.redhat.com',
    'docker.elastic.co',
    'cgr.dev',
  ],
  mirrors: {},
};
