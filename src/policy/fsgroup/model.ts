// The few fields of storage objects that the policy reads. Only these are cached.
import type {
  V1CSIDriver,
  V1Namespace,
  V1ObjectMeta,
  V1PersistentVolume,
  V1PersistentVolumeClaim,
  V1StorageClass,
} from '@kubernetes/client-node';
import { shared } from '../../common/shared.ts';
import { sizeOf } from '../quantity.ts';
import type { ClaimUser } from './claim-user.ts';
import { type Driver, driverNamed, fillingMark, fillingParameter, writableVolumes } from './drivers.ts';
import { CHANGED_ANNOTATION, GROUP_ANNOTATION, HAS_GROUP_LABEL, INJECT_LABEL } from './markers.ts';
import { type OpenShiftIds, readOpenShiftIds } from './openshift.ts';
import { driverOfProvisioner, type Source, sourceOf } from './sources.ts';

/** What a claim asks for, or a PersistentVolume offers. */
interface Storage {
  name: string;
  /** On a claim, undefined means the default class. */
  className: string | undefined;
  accessModes: readonly string[];
  isBlock: boolean;
  bytes: number;
}

export interface Claim extends Storage {
  namespace: string;
  uid: string | undefined;
  /** The annotation as it stands: a number, `none`, or a typo. */
  group: string | undefined;
  groupChangedAt: string | undefined;
  hasGroupLabel: boolean;
  /** It has one of paasgate's keys where a claim has no use for it. */
  hasMisplacedKey: boolean;
  volumeName: string | undefined;
  /** The scheduler has placed a Pod that uses it. Only classes that wait for a first consumer show this. */
  wasScheduled: boolean;
  hasDataSource: boolean;
  /** The claim in the same namespace that it is a clone of. */
  cloneOf: string | undefined;
  hasSelector: boolean;
  /** A label or annotation that has a driver or a tool put data into the volume. */
  fillingKey: string | undefined;
  /** The type of PersistentVolume that it asks for, where the provisioner offers a choice. */
  volumeType: string | undefined;
}

export interface PersistentVolume extends Storage {
  source: Source | undefined;
  isProvisioned: boolean;
  /** `namespace/name` of the claim that it is bound to or kept for. */
  claim: string | undefined;
  claimUid: string | undefined;
}

export interface StorageClass {
  name: string;
  createdAt: number;
  isDefault: boolean;
  /** Undefined if it provisions nothing. */
  driver: string | undefined;
  hasFsType: boolean;
  /** A parameter that has the driver put data into each volume. */
  fillingKey: string | undefined;
  /** Which of its new volumes any user can write to. */
  writable: Driver['writable'];
  /** For claims that ask for none. */
  volumeType: string | undefined;
  /** An admin has ruled out groups and warnings for its volumes. */
  isHandsOff: boolean;
}

export interface CsiDriver {
  name: string;
  policy: string | undefined;
}

export interface VolumeNamespace {
  name: string;
  inject: string | undefined;
  /** The label's key stands among the annotations, where it has no effect. */
  hasInjectAnnotation: boolean;
  group: string | undefined;
  openShift: OpenShiftIds | undefined;
}

export interface ClaimHistory {
  /** The Pods that named the claim and are no longer pending. At most one with paasgate's group, and one without. */
  users: readonly ClaimUser[];
  /** For a clone, the group that its source had when it was made. */
  sourceGroup: number | undefined;
}

/** All that the fsGroup policy knows of a cluster. */
export interface VolumeFacts {
  namespace(name: string): VolumeNamespace | undefined;
  claim(namespace: string, name: string): Claim | undefined;
  persistentVolume(name: string): PersistentVolume | undefined;
  /** Those whose claimRef names the claim, and those of its class that have no claimRef. */
  volumesOpenTo(claim: Claim, className: string): readonly PersistentVolume[];
  storageClasses(): readonly StorageClass[];
  csiDriver(name: string): CsiDriver | undefined;
  /** The stored Pods that are known to name the claim. */
  podsMounting(claim: Claim): readonly ClaimUser[];
  /** Undefined unless the claim has no group yet, and Pods have been watched without a gap since before it was bound. */
  historyOf(claim: Claim): ClaimHistory | undefined;
}

const BETA_CLASS = 'volume.beta.kubernetes.io/storage-class';

export function readClaim({ metadata = {}, spec = {} }: V1PersistentVolumeClaim): Claim {
  const { annotations = {} } = metadata;
  return {
    name: metadata.name ?? '',
    namespace: metadata.namespace ?? '',
    uid: metadata.uid,
    className: shared(annotations[BETA_CLASS] ?? spec.storageClassName),
    accessModes: shared([...new Set(spec.accessModes)]),
    isBlock: spec.volumeMode === 'Block',
    bytes: sizeOf(spec.resources?.requests?.storage),
    group: annotations[GROUP_ANNOTATION],
    groupChangedAt: annotations[CHANGED_ANNOTATION],
    hasGroupLabel: metadata.labels?.[HAS_GROUP_LABEL] !== undefined,
    hasMisplacedKey: hasMisplacedKey(metadata),
    volumeName: spec.volumeName || undefined,
    wasScheduled: annotations['volume.kubernetes.io/selected-node'] !== undefined,
    hasDataSource: Boolean(spec.dataSource ?? spec.dataSourceRef),
    cloneOf: cloneOf({ metadata, spec }),
    hasSelector: Boolean(spec.selector),
    fillingKey: fillingMark(metadata),
    volumeType: shared(annotations.volumeType),
  };
}

function hasMisplacedKey({ labels, annotations }: V1ObjectMeta): boolean {
  return (labels?.[GROUP_ANNOTATION] ?? labels?.[INJECT_LABEL] ?? annotations?.[INJECT_LABEL]) !== undefined;
}

function cloneOf({ metadata, spec }: V1PersistentVolumeClaim): string | undefined {
  const source = spec?.dataSourceRef ?? spec?.dataSource;
  const isLocal = !spec?.dataSourceRef?.namespace || spec.dataSourceRef.namespace === metadata?.namespace;
  return source?.kind === 'PersistentVolumeClaim' && !source.apiGroup && isLocal ? source.name : undefined;
}

export function readPersistentVolume({ metadata = {}, spec = {} }: V1PersistentVolume): PersistentVolume {
  const { annotations = {} } = metadata;
  const { claimRef } = spec;
  return {
    name: metadata.name ?? '',
    className: shared(annotations[BETA_CLASS] ?? spec.storageClassName),
    accessModes: shared(spec.accessModes ?? []),
    isBlock: spec.volumeMode === 'Block',
    bytes: sizeOf(spec.capacity?.storage),
    source: shared(sourceOf(spec)?.source),
    isProvisioned: 'pv.kubernetes.io/provisioned-by' in annotations,
    claim: claimRef && `${claimRef.namespace ?? ''}/${claimRef.name ?? ''}`,
    claimUid: claimRef?.uid,
  };
}

export function readStorageClass({ metadata = {}, provisioner, parameters = {} }: V1StorageClass): StorageClass {
  const marks = ['storageclass.kubernetes.io/is-default-class', 'storageclass.beta.kubernetes.io/is-default-class'];
  const driver = provisioner === 'kubernetes.io/no-provisioner' ? undefined : driverOfProvisioner(provisioner);
  return {
    name: metadata.name ?? '',
    // The client's types say Date, but plain JSON holds a string.
    createdAt: new Date(metadata.creationTimestamp ?? NaN).getTime(),
    fillingKey: fillingParameter(parameters),
    isDefault: marks.some((mark) => metadata.annotations?.[mark] === 'true'),
    driver,
    writable: writableVolumes(driverNamed(driver ?? '') ?? {}, parameters),
    volumeType: metadata.annotations?.defaultVolumeType,
    // No other value has a meaning here, and a typo must not lead to a walk.
    isHandsOff: metadata.annotations?.[GROUP_ANNOTATION] !== undefined,
    hasFsType: Object.entries(parameters).some(
      ([key, value]) => value && /^(csi\.storage\.k8s\.io\/)?fstype$/i.test(key),
    ),
  };
}

export function readCsiDriver({ metadata, spec }: Partial<V1CSIDriver>): CsiDriver {
  return { name: metadata?.name ?? '', policy: spec?.fsGroupPolicy };
}

export function readVolumeNamespace({ metadata = {} }: V1Namespace): VolumeNamespace {
  const { labels = {}, annotations = {} } = metadata;
  return {
    name: metadata.name ?? '',
    inject: labels[INJECT_LABEL],
    hasInjectAnnotation: INJECT_LABEL in annotations,
    group: annotations[GROUP_ANNOTATION],
    openShift: readOpenShiftIds(annotations),
  };
}
