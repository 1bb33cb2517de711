// The few fields of storage objects that the policy reads. Only these are cached.
import type {
  V1CSIDriver,
  V1Namespace,
  V1ObjectMeta,
  V1PersistentVolume,
  V1PersistentVolumeClaim,
  V1Pod,
  V1StorageClass,
  V1Volume,
} from '@kubernetes/client-node';
import { shared } from '../../common/shared.ts';
import { GROUP_ANNOTATION, INJECT_LABEL, injectedGroupOf, parseGroup } from './markers.ts';
import { bytesOf } from './quantity.ts';
import { driverOfProvisioner, type Source, sourceOf } from './sources.ts';

/** What a claim asks for, or a PersistentVolume offers. */
interface Storage {
  name: string;
  /** In milliseconds since 1970; NaN if the object is not stored yet. */
  createdAt: number;
  /** On a claim, undefined means the default class. */
  className: string | undefined;
  accessModes: readonly string[];
  isBlock: boolean;
  bytes: number;
}

export interface Claim extends Storage {
  namespace: string;
  uid: string | undefined;
  /** The annotation as it stands: a number, `none`, or a slip. */
  group: string | undefined;
  /** It has one of paasgate's keys where a claim has no use for it. */
  hasMisplacedKey: boolean;
  volumeName: string | undefined;
  /** The scheduler has placed a Pod that uses it. Only classes that wait for a first consumer show this. */
  wasScheduled: boolean;
  /** Why it may start out with data. */
  filledBy: 'a data source' | 'a selector' | 'a Velero restore' | undefined;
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
}

export interface CsiDriver {
  name: string;
  policy: string | undefined;
}

export interface VolumeNamespace {
  name: string;
  inject: string | undefined;
  /** The label's key stands among the annotations, which is a slip. */
  hasInjectAnnotation: boolean;
  group: string | undefined;
  openShiftGroup: number | undefined;
}

export interface ClaimUser {
  name: string;
  namespace: string;
  claims: readonly string[];
  injectedGroup: number | undefined;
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
  podsMounting(claim: Claim): readonly ClaimUser[];
}

const BETA_CLASS = 'volume.beta.kubernetes.io/storage-class';

/** The client's types say Date, but plain JSON holds a string. */
function createdAt(metadata: V1ObjectMeta): number {
  return new Date(metadata.creationTimestamp ?? NaN).getTime();
}

export function readClaim({ metadata = {}, spec = {} }: V1PersistentVolumeClaim): Claim {
  return {
    name: metadata.name ?? '',
    namespace: metadata.namespace ?? '',
    uid: metadata.uid,
    createdAt: createdAt(metadata),
    className: shared(metadata.annotations?.[BETA_CLASS] ?? spec.storageClassName),
    accessModes: shared([...new Set(spec.accessModes)]),
    isBlock: spec.volumeMode === 'Block',
    bytes: bytesOf(spec.resources?.requests?.storage),
    group: metadata.annotations?.[GROUP_ANNOTATION],
    hasMisplacedKey: hasMisplacedKey(metadata),
    volumeName: spec.volumeName || undefined,
    wasScheduled: metadata.annotations?.['volume.kubernetes.io/selected-node'] !== undefined,
    filledBy: filledBy({ metadata, spec }),
  };
}

function hasMisplacedKey({ labels, annotations }: V1ObjectMeta): boolean {
  return (labels?.[GROUP_ANNOTATION] ?? labels?.[INJECT_LABEL] ?? annotations?.[INJECT_LABEL]) !== undefined;
}

function filledBy({ metadata, spec }: V1PersistentVolumeClaim): Claim['filledBy'] {
  if (spec?.dataSource ?? spec?.dataSourceRef) return 'a data source';
  if (spec?.selector) return 'a selector';
  return metadata?.labels?.['velero.io/restore-name'] === undefined ? undefined : 'a Velero restore';
}

export function readPersistentVolume({ metadata = {}, spec = {} }: V1PersistentVolume): PersistentVolume {
  const { annotations = {} } = metadata;
  const { claimRef } = spec;
  return {
    name: metadata.name ?? '',
    createdAt: createdAt(metadata),
    className: shared(annotations[BETA_CLASS] ?? spec.storageClassName),
    accessModes: shared(spec.accessModes ?? []),
    isBlock: spec.volumeMode === 'Block',
    bytes: bytesOf(spec.capacity?.storage),
    source: shared(sourceOf(spec)?.source),
    isProvisioned: 'pv.kubernetes.io/provisioned-by' in annotations,
    claim: claimRef && `${claimRef.namespace ?? ''}/${claimRef.name ?? ''}`,
    claimUid: claimRef?.uid,
  };
}

export function readStorageClass({ metadata = {}, provisioner, parameters = {} }: V1StorageClass): StorageClass {
  const marks = ['storageclass.kubernetes.io/is-default-class', 'storageclass.beta.kubernetes.io/is-default-class'];
  return {
    name: metadata.name ?? '',
    createdAt: createdAt(metadata),
    isDefault: marks.some((mark) => metadata.annotations?.[mark] === 'true'),
    driver: provisioner === 'kubernetes.io/no-provisioner' ? undefined : driverOfProvisioner(provisioner),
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
  const range = annotations['openshift.io/sa.scc.supplemental-groups'] ?? annotations['openshift.io/sa.scc.uid-range'];
  return {
    name: metadata.name ?? '',
    inject: labels[INJECT_LABEL],
    hasInjectAnnotation: INJECT_LABEL in annotations,
    group: annotations[GROUP_ANNOTATION],
    // Written as start/size or start-end; the first of several counts.
    openShiftGroup: parseGroup(range?.split(/[-/]/, 1)[0] ?? ''),
  };
}

export function readClaimUser(pod: V1Pod): ClaimUser {
  // Other Pods may mount an ephemeral volume's claim, by this name.
  const claimNameOf = ({ name, ephemeral, persistentVolumeClaim }: V1Volume): string | [] =>
    ephemeral ? `${pod.metadata?.name ?? ''}-${name}` : (persistentVolumeClaim?.claimName ?? []);
  return {
    name: pod.metadata?.name ?? '',
    namespace: pod.metadata?.namespace ?? '',
    claims: pod.spec?.volumes?.flatMap(claimNameOf) ?? [],
    injectedGroup: injectedGroupOf(pod),
  };
}
