// What kubelet will do with an fsGroup on the storage behind a claim or an inline volume.
import { isDnsSubdomain, MAX_LABEL_LENGTH, validName } from '../../common/names.ts';
import { quote } from '../../common/text.ts';
import { type Binding, classOf } from './binding.ts';
import { type Driver, driverNamed } from './drivers.ts';
import { type CsiMount, kubeletAction, type Prediction, RAW_BLOCK } from './kubelet.ts';
import type { Claim, PersistentVolume, StorageClass, VolumeFacts } from './model.ts';
import type { FsGroupSettings } from './settings.ts';
import { pluginSource, type Source } from './sources.ts';

export interface StorageContext {
  facts: VolumeFacts;
  settings: FsGroupSettings;
}

/** An object that was looked for and not found. Where only part of a cluster is known, it may yet exist. */
export interface AbsentObject {
  kind: 'claims' | 'volumes' | 'storageClasses' | 'csiDrivers';
  description: string;
}

export interface Reach extends Prediction {
  isCsi?: boolean;
  /** Any user can write to the volume, with no group. */
  isOpen?: boolean;
  /** The prediction holds only if these do not exist. */
  absent?: readonly AbsentObject[];
}

export function reachOfClaim(claim: Claim, { volume, candidates }: Binding, context: StorageContext): Reach {
  if (claim.isBlock) return RAW_BLOCK;
  if (volume) {
    const reach = reachOfVolume(volume, context);
    if (volume.isProvisioned) reach.isOpen ||= makesOpenVolume(classOf(claim, context.facts), claim);
    return reach;
  }
  if (claim.volumeName)
    return unknownVolume({ kind: 'volumes', description: `PersistentVolume ${quote(claim.volumeName)}` });
  const outcomes = candidates.map((candidate) => reachOfVolume(candidate, context));
  if (outcomes.length === 0 || classOf(claim, context.facts)?.driver) outcomes.unshift(reachOfClass(claim, context));
  const worst = outcomes.reduce((found, next) => (found.action === 'ignore' ? next : found));
  const isOpen = outcomes.every((it) => it.isOpen);
  return { ...worst, isOpen, absent: outcomes.flatMap(({ absent = [] }) => absent) };
}

export function reachOfSource(source: Source, accessModes: CsiMount['accessModes'], context: StorageContext): Reach {
  if (source.type === 'csi') {
    const reach = reachOfCsi(source.driver, source.hasFsType ? 'set' : 'unset', accessModes, context);
    reach.isOpen = source.isOpen;
    return reach;
  }
  if (source.walked === 'maybe') return { action: 'maybe', reason: `kubelet may walk ${source.plugin} volumes` };
  return source.walked
    ? { action: 'walk', reason: `kubelet walks ${source.plugin} volumes` }
    : { action: 'ignore', reason: `kubelet leaves ${source.plugin} volumes alone` };
}

function reachOfVolume({ isBlock, source, accessModes }: PersistentVolume, context: StorageContext): Reach {
  if (isBlock) return { ...RAW_BLOCK };
  return source ? reachOfSource(source, accessModes, context) : { action: 'maybe', reason: 'its type is not known' };
}

function reachOfClass(claim: Claim, context: StorageContext): Reach {
  const { className } = claim;
  const storageClass = classOf(claim, context.facts);
  if (storageClass?.driver === undefined) {
    const volume = { kind: 'volumes', description: 'the PersistentVolume that it will bind' } as const;
    if (storageClass || className === '') return unknownVolume(volume);
    const description = className === undefined ? 'the default StorageClass' : `StorageClass ${quote(className)}`;
    return unknownVolume({ kind: 'storageClasses', description }, volume);
  }
  const reach = reachOfProvisioner(storageClass.driver, storageClass, claim, context);
  return { ...reach, isOpen: makesOpenVolume(storageClass, claim) };
}

function reachOfProvisioner(driver: string, storageClass: StorageClass, claim: Claim, context: StorageContext): Reach {
  const { accessModes, hasDataSource } = claim;
  const known = driverNamed(driver);
  const type = known && volumeTypeOf(known, claim.volumeType ?? storageClass.volumeType);
  if (type) return reachOfSource(pluginSource(type), accessModes, context);
  // An fstype or a data source points to a disk, which kubelet may walk.
  const mayBeDisk = storageClass.hasFsType || hasDataSource;
  if (!isCsiDriverName(driver))
    return { action: mayBeDisk ? 'maybe' : 'ignore', reason: `provisioner ${driver} is no CSI driver` };
  const reach = reachOfCsi(
    driver,
    storageClass.hasFsType || known?.defaultFsType ? 'set' : 'unknown',
    accessModes,
    context,
  );
  if (!reach.absent || known || mayBeDisk) return reach;
  return {
    action: 'ignore',
    reason: `provisioner ${driver} has no CSIDriver object and no fstype`,
    absent: reach.absent,
  };
}

/** The API server takes no CSIDriver of another name, such as rancher.io/local-path. */
function isCsiDriverName(name: string): boolean {
  return name.length <= MAX_LABEL_LENGTH && isDnsSubdomain(name.toLowerCase());
}

function volumeTypeOf({ makes, offersLocal }: Driver, wanted = ''): Driver['makes'] {
  return offersLocal && wanted.toLowerCase() === 'local' ? 'local' : makes;
}

function makesOpenVolume(storageClass: StorageClass | undefined, { accessModes }: Claim): boolean {
  const writable = storageClass?.writable;
  return writable === 'all' || (writable === 'shared' && accessModes.includes('ReadWriteMany'));
}

function reachOfCsi(
  driver: string,
  fsType: CsiMount['fsType'],
  accessModes: CsiMount['accessModes'],
  { facts, settings }: StorageContext,
): Reach {
  const object = facts.csiDriver(driver);
  const policy = object && (object.policy ?? 'ReadWriteOnceWithFSType');
  const takesMountGroup = settings.mountGroupDrivers.includes(driver);
  const { action, reason, lacksFsType } = kubeletAction(
    { policy, fsType, accessModes, takesMountGroup },
    `driver ${validName(driver)}`,
  );
  const absent =
    object || takesMountGroup
      ? undefined
      : [{ kind: 'csiDrivers', description: `CSIDriver ${quote(driver)}` } as const];
  return { action, reason, lacksFsType, isCsi: true, isOpen: false, absent };
}

function unknownVolume(...absent: AbsentObject[]): Reach {
  return { action: 'maybe', reason: 'the PersistentVolume that it will get is not known yet', absent };
}
