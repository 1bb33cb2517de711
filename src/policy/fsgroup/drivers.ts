// What storage drivers do that no API object shows. Each row is read from the driver's own source, docs and manifests.

type Pairs = Readonly<Record<string, string>>;
/** Keys, each with the values that count. */
type Marks = Readonly<Record<string, RegExp>>;

export interface Driver {
  /** Class parameters that fill a new volume, or point it at a folder that may exist. */
  fillingParameters?: Marks;
  /** Annotations of a claim that do the same. */
  fillingAnnotations?: Marks;
  /** It has the capability VOLUME_MOUNT_GROUP, so kubelet hands it the group and does not walk. */
  takesMountGroup?: true;
  /** Which new volumes any user can write to: all, or those with ReadWriteMany. */
  writable?: 'all' | 'shared';
  /** Class parameters that `writable` needs. One that is not set counts as empty. */
  writableIf?: Marks;
  /** The volumeHandle of a static volume that any user can write to. */
  writableHandle?: RegExp;
  /** What its shipped manifests put on a PersistentVolume whose class names no fstype. */
  defaultFsType?: string;
  /** The type of PersistentVolume that it makes, if it is no CSI driver. */
  makes?: 'hostPath' | 'local' | 'nfs';
  /** A claim's annotation `volumeType`, else its class's `defaultVolumeType`, can choose `local` in its place. */
  offersLocal?: true;
}

const PRESENT = /^/;
const SET = /./;
const TRUE = /^(1|t|true)$/i;
const FALSE = /^(0|f|false)$/i;
/** A path with the PersistentVolume's name in it is unique. One with the claim's name outlives the claim. */
const SHARED_PATH = /^(?!.*(\$\{pv\.metadata\.name\}|\.PVName\b))./s;
const OPEN_MODE = /^[0-7]*7$/;
const OPEN_MODE_OR_UNSET = /^([0-7]*7)?$/;

const DISK: Driver = { defaultFsType: 'ext4' };

const DRIVERS: Readonly<Record<string, Driver>> = {
  'blob.csi.azure.com': { fillingParameters: { containerName: SHARED_PATH }, takesMountGroup: true },
  'cephfs.csi.ceph.com': {},
  'cinder.csi.openstack.org': DISK,
  'csi.hetzner.cloud': DISK,
  'csi.hpe.com': {
    fillingParameters: { cloneOf: SET, virtualCopyOf: SET, importVolumeName: SET, importVolAsClone: SET },
  },
  'csi.juicefs.com': { fillingParameters: { pathPattern: SHARED_PATH }, writable: 'all' },
  'csi.trident.netapp.io': {
    fillingAnnotations: {
      'trident.netapp.io/cloneFromPVC': SET,
      'trident.netapp.io/cloneFromSnapshot': SET,
      'trident.netapp.io/importOriginalName': SET,
      'trident.netapp.io/mirrorRelationship': SET,
      'trident.netapp.io/shareFromPVC': SET,
    },
    // ONTAP's NAS volumes are 0777. Azure NetApp Files chooses its own mode.
    writable: 'shared',
    writableIf: { backendType: /^(?!azure)/ },
  },
  'csi.vsphere.vmware.com': DISK,
  'disk.csi.azure.com': { fillingParameters: { diskName: SHARED_PATH } },
  'diskplugin.csi.alibabacloud.com': {
    ...DISK,
    fillingParameters: { 'csi.alibabacloud.com/disk-snapshot-id': SET, 'volume.alibabacloud.com/disk-id': SET },
  },
  'dobs.csi.digitalocean.com': DISK,
  'driver.longhorn.io': {
    ...DISK,
    fillingParameters: { fromBackup: SET, dataSource: SET, backingImage: SET },
    writable: 'shared',
  },
  'ebs.csi.aws.com': DISK,
  'efs.csi.aws.com': {
    fillingParameters: { reuseAccessPoint: TRUE, ensureUniqueDirectory: FALSE },
    // An access point replaces each client's identity with that of the folder's owner.
    writable: 'all',
    writableIf: { provisioningMode: /^efs-ap$/ },
    writableHandle: /:fsap-/,
  },
  'file.csi.azure.com': {
    fillingParameters: { shareName: SHARED_PATH },
    takesMountGroup: true,
    writable: 'all',
    writableIf: { mountPermissions: OPEN_MODE_OR_UNSET },
  },
  'filestore.csi.storage.gke.io': {},
  'gcsfuse.csi.storage.gke.io': { takesMountGroup: true },
  'k8s-sigs.io/nfs-subdir-external-provisioner': {
    fillingParameters: { pathPattern: SHARED_PATH },
    writable: 'all',
    makes: 'nfs',
  },
  'k8s.io/minikube-hostpath': { writable: 'all', makes: 'hostPath' },
  'linstor.csi.linbit.com': { fillingParameters: { usePvcName: TRUE, 'linstor.csi.linbit.com/usePvcName': TRUE } },
  'local.csi.openebs.io': DISK,
  'nasplugin.csi.alibabacloud.com': { fillingParameters: { volumeAs: /^sharepath$/ }, defaultFsType: 'nfs' },
  'nfs.csi.k8s.io': {
    fillingParameters: { subDir: SHARED_PATH },
    writable: 'all',
    writableIf: { mountPermissions: OPEN_MODE },
  },
  'openebs.io/local': { makes: 'local', writable: 'all' },
  'pd.csi.storage.gke.io': DISK,
  'pxd.portworx.com': { fillingParameters: { parent: SET, proxy_endpoint: SET, pure_vol_name: SET } },
  'rancher.io/local-path': {
    fillingParameters: { pathPattern: SHARED_PATH },
    writable: 'all',
    makes: 'hostPath',
    offersLocal: true,
  },
  'rbd.csi.ceph.com': DISK,
  'smb.csi.k8s.io': { fillingParameters: { subDir: SHARED_PATH }, takesMountGroup: true },
  'topolvm.io': { writable: 'all' },
  'zfs.csi.openebs.io': DISK,
};

/**
 * The labels and annotations that importers and backup tools leave on a claim that they fill. K8up, Stash and pv-migrate
 * leave none: they fill a claim from a Pod, which ends its being new.
 */
const TOOLS: Readonly<Record<string, Marks>> = {
  CDI: {
    'cdi.kubevirt.io/createdForDataVolume': PRESENT,
    'cdi.kubevirt.io/storage.contentType': PRESENT,
    'cdi.kubevirt.io/storage.import.endpoint': PRESENT,
    'cdi.kubevirt.io/storage.upload.target': PRESENT,
    'k8s.io/CloneRequest': PRESENT,
  },
  Cohesity: { 'cohesity/task-id': PRESENT },
  Forklift: { 'forklift.konveyor.io/netapp-shift': PRESENT },
  Kasten: { 'k10.kasten.io/readyForGCAt': PRESENT },
  Stork: {
    'snapshot.alpha.kubernetes.io/snapshot': PRESENT,
    'stork.libopenstorage.org/created-by': PRESENT,
    'stork.libopenstorage.org/migrated': PRESENT,
  },
  Trilio: { 'app.kubernetes.io/managed-by': /^k8s-triliovault$/ },
  Velero: { 'velero.io/restore-name': PRESENT, 'velero.io/backup-name': PRESENT },
  VolSync: { 'app.kubernetes.io/created-by': /^volsync$/ },
};

/** Rook puts its namespace before Ceph's names, and Helm charts name a provisioner after the release. */
const ALIASES: readonly (readonly [RegExp, string])[] = [
  [/\.rbd\.csi\.ceph\.com$/, 'rbd.csi.ceph.com'],
  [/\.cephfs\.csi\.ceph\.com$/, 'cephfs.csi.ceph.com'],
  [/^cluster\.local\/.*nfs-subdir-external-provisioner$/, 'k8s-sigs.io/nfs-subdir-external-provisioner'],
  [/^cluster\.local\/.*local-path-provisioner$/, 'rancher.io/local-path'],
];

export const MOUNT_GROUP_DRIVERS = Object.keys(DRIVERS).filter((name) => DRIVERS[name]?.takesMountGroup);

const driversByName = new Map(Object.entries(DRIVERS));

/** Undefined for a driver that is not in the table. */
export function driverNamed(name: string): Driver | undefined {
  return driversByName.get(name) ?? driversByName.get(ALIASES.find(([pattern]) => pattern.test(name))?.[1] ?? '');
}

/** Several drivers ignore the case of a key. */
function byLowerCaseKey(marks: readonly (Marks | undefined)[]): Map<string, RegExp> {
  return new Map(marks.flatMap((it) => Object.entries(it ?? {})).map(([key, values]) => [key.toLowerCase(), values]));
}

// A driver can be installed under any name, so each one's keys count for all.
const FILLING_PARAMETERS = byLowerCaseKey(Object.values(DRIVERS).map((it) => it.fillingParameters));
const FILLING_MARKS = byLowerCaseKey([
  ...Object.values(DRIVERS).map((it) => it.fillingAnnotations),
  ...Object.values(TOOLS),
]);

const FILLING_WORDS = /\b(clon(e|ing)|restor(e|ing)|import(?!an)|(pre)?populat|from\W?(backup|snap|volume|pvc))/;
/** These speak of clones that are made of the volume, or of how one would be made. */
const HARMLESS_KEYS = /(splitOnClone|cloneToNamespace|cloneMode)$/i;

function speaksOfFilling(key: string): boolean {
  const words = key.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ').toLowerCase();
  return FILLING_WORDS.test(words) && !HARMLESS_KEYS.test(key);
}

function fillingKey(pairs: Pairs, known: ReadonlyMap<string, RegExp>): string | undefined {
  return Object.entries(pairs).find(
    ([key, value]) => known.get(key.toLowerCase())?.test(value) ?? (speaksOfFilling(key) && !FALSE.test(value)),
  )?.[0];
}

/** The parameter of a StorageClass by which a new volume may come with data. */
export function fillingParameter(parameters: Pairs = {}): string | undefined {
  return fillingKey(Object.fromEntries(Object.entries(parameters).filter(([, value]) => value)), FILLING_PARAMETERS);
}

/** The label or annotation of a claim by which its volume may come with data. */
export function fillingMark({
  labels = {},
  annotations = {},
}: {
  labels?: Pairs;
  annotations?: Pairs;
}): string | undefined {
  return fillingKey(labels, FILLING_MARKS) ?? fillingKey(annotations, FILLING_MARKS);
}

/** Which new volumes of a StorageClass any user can write to. */
export function writableVolumes({ writable, writableIf }: Driver, parameters: Pairs = {}): Driver['writable'] {
  const values = new Map(Object.entries(parameters).map(([key, value]) => [key.toLowerCase(), value]));
  return [...byLowerCaseKey([writableIf])].every(([key, needed]) => needed.test(values.get(key) ?? ''))
    ? writable
    : undefined;
}
