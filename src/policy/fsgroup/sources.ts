// What is behind a volume, whether a Pod, a PersistentVolume or a StorageClass names it.
import type { V1PersistentVolumeSpec, V1Volume } from '@kubernetes/client-node';
import { driverNamed } from './drivers.ts';

export type Source =
  | { type: 'csi'; driver: string; hasFsType: boolean; isOpen: boolean }
  | { type: 'plugin'; plugin: string; walked: boolean | 'maybe' };

/** In-tree types that a CSI driver now serves: the field, the provisioner and the driver. */
const MIGRATED = [
  ['awsElasticBlockStore', 'kubernetes.io/aws-ebs', 'ebs.csi.aws.com'],
  ['azureDisk', 'kubernetes.io/azure-disk', 'disk.csi.azure.com'],
  ['azureFile', 'kubernetes.io/azure-file', 'file.csi.azure.com'],
  ['cinder', 'kubernetes.io/cinder', 'cinder.csi.openstack.org'],
  ['gcePersistentDisk', 'kubernetes.io/gce-pd', 'pd.csi.storage.gke.io'],
  ['portworxVolume', 'kubernetes.io/portworx-volume', 'pxd.portworx.com'],
  ['vsphereVolume', 'kubernetes.io/vsphere-volume', 'csi.vsphere.vmware.com'],
] as const;

/** Whether kubelet walks the other types that hold lasting data. */
const PLUGINS = {
  local: true,
  iscsi: true,
  fc: true,
  rbd: true,
  flexVolume: 'maybe',
  nfs: false,
  hostPath: false,
  cephfs: false,
  glusterfs: false,
} as const;

const driverByField = new Map<string, string>(MIGRATED.map(([field, , driver]) => [field, driver]));
const driverByProvisioner = new Map<string, string>(MIGRATED.map(([, provisioner, driver]) => [provisioner, driver]));
const pluginByField = new Map<string, Source>(
  Object.keys(PLUGINS).map((plugin) => [plugin, pluginSource(plugin as keyof typeof PLUGINS)]),
);

interface SourceFields {
  volumeHandle?: string;
  fsType?: string;
  readOnly?: boolean;
}

/** Undefined for a volume that holds no lasting data of its own, such as a Secret or an emptyDir. */
export function sourceOf(spec: V1Volume | V1PersistentVolumeSpec): { source: Source; readOnly: boolean } | undefined {
  for (const field in spec) {
    const driver = field === 'csi' ? spec.csi?.driver : driverByField.get(field);
    const plugin = pluginByField.get(field);
    if (driver === undefined && !plugin) continue;
    const fields = (spec as Record<string, SourceFields | null>)[field];
    return { source: plugin ?? csiSource(driver ?? '', fields ?? {}), readOnly: fields?.readOnly === true };
  }
  return undefined;
}

function csiSource(driver: string, { fsType, volumeHandle = '' }: SourceFields): Source {
  const isOpen = driverNamed(driver)?.writableHandle?.test(volumeHandle) ?? false;
  return { type: 'csi', driver, hasFsType: Boolean(fsType), isOpen };
}

export function pluginSource(plugin: keyof typeof PLUGINS): Source {
  return { type: 'plugin', plugin, walked: PLUGINS[plugin] };
}

export function driverOfProvisioner(provisioner: string): string {
  return driverByProvisioner.get(provisioner) ?? provisioner;
}
