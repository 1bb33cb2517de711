// What kubelet will do with an fsGroup on the storage behind a claim or an inline volume.
import { validName } from '../../common/names.ts';
import { quote } from '../../common/text.ts';
import { type Binding, classOf } from './binding.ts';
import { type CsiMount, kubeletAction, type Prediction, RAW_BLOCK } from './kubelet.ts';
import type { Claim, PersistentVolume, VolumeFacts } from './model.ts';
import type { FsGroupSettings } from './settings.ts';
import type { Source } from './sources.ts';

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
  /** The prediction holds only if these do not exist. */
  absent?: readonly AbsentObject[];
}

export function reachOfClaim(claim: Claim, { volume, candidates }: Binding, context: StorageContext): Reach {
  if (claim.isBlock) return RAW_BLOCK;
  if (volume) return reachOfVolume(volume, context);
  if (claim.volumeName)
    return unknownVolume({ kind: 'volumes', description: `PersistentVolume ${quote(claim.volumeName)}` });
  const outcomes = candidates.map((candidate) => reachOfVolume(candidate, context));
  if (outcomes.length === 0 || classOf(claim, context.facts)?.driver) outcomes.unshift(reachOfClass(claim, context));
  const worst = outcomes.reduce((found, next) => (found.action === 'ignore' ? next : found));
  return { ...worst, absent: outcomes.flatMap(({ absent = [] }) => absent) };
}

export function reachOfSource(source: Source, accessModes: CsiMount['accessModes'], context: StorageContext): Reach {
  if (source.type === 'csi') return reachOfCsi(source.driver, source.hasFsType ? 'set' : 'unset', accessModes, context);
  if (source.walked === 'maybe') return { action: 'maybe', reason: `kubelet may walk ${source.plugin} volumes` };
  return source.walked
    ? { action: 'walk', reason: `kubelet walks ${source.plugin} volumes` }
    : { action: 'ignore', reason: `kubelet leaves ${source.plugin} volumes alone` };
}

function reachOfVolume({ isBlock, source, accessModes }: PersistentVolume, context: StorageContext): Reach {
  if (isBlock) return RAW_BLOCK;
  return source ? reachOfSource(source, accessModes, context) : { action: 'maybe', reason: 'its type is not known' };
}

function reachOfClass(claim: Claim, context: StorageContext): Reach {
  const { className, accessModes, hasDataSource } = claim;
  const storageClass = classOf(claim, context.facts);
  if (storageClass?.driver === undefined) {
    const volume = { kind: 'volumes', description: 'the PersistentVolume that it will bind' } as const;
    if (storageClass || className === '') return unknownVolume(volume);
    const description = className === undefined ? 'the default StorageClass' : `StorageClass ${quote(className)}`;
    return unknownVolume({ kind: 'storageClasses', description }, volume);
  }
  const { driver, hasFsType } = storageClass;
  const reach = reachOfCsi(driver, hasFsType ? 'set' : 'unknown', accessModes, context);
  // An fstype or a data source shows that the provisioner is a CSI driver.
  if (!reach.absent || hasFsType || hasDataSource) return reach;
  return {
    action: 'ignore',
    reason: `provisioner ${driver} has no CSIDriver object and no fstype`,
    absent: reach.absent,
  };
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
  const { action, reason } = kubeletAction(
    { policy, fsType, accessModes, takesMountGroup },
    `driver ${validName(driver)}`,
  );
  if (object || takesMountGroup) return { action, reason, isCsi: true };
  return { action, reason, isCsi: true, absent: [{ kind: 'csiDrivers', description: `CSIDriver ${quote(driver)}` }] };
}

function unknownVolume(...absent: AbsentObject[]): Reach {
  return { action: 'maybe', reason: 'the PersistentVolume that it will get is not known yet', absent };
}
