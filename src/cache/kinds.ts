// Every kind of object that a policy reads: where it is served, what is kept of it, and how it is looked up.
import type { V1Namespace } from '@kubernetes/client-node';
import type { Kind } from '../kube/informer.ts';
import { type Named, Store } from '../kube/store.ts';
import { type ClaimUser, readClaimUser, readPendingPod } from '../policy/fsgroup/claim-user.ts';
import { INJECTED_LABEL, NOT_INJECTED } from '../policy/fsgroup/markers.ts';
import {
  type PersistentVolume,
  readClaim,
  readCsiDriver,
  readPersistentVolume,
  readStorageClass,
  readVolumeNamespace,
  type VolumeNamespace,
} from '../policy/fsgroup/model.ts';
import {
  type HeldNamespace,
  holderOf,
  PAAS_GROUP,
  type PaasConfig,
  type PaasNsRef,
  readPaas,
  readPaasConfig,
} from '../policy/tenancy/model.ts';
import { prefixesOf } from '../policy/tenancy/naming.ts';
import type { PaasNsObject } from '../policy/tenancy/objects.schema.ts';

export type Namespace = HeldNamespace & VolumeNamespace;

const core = { group: '', versions: ['v1'] };
const storage = { group: 'storage.k8s.io', versions: ['v1'] };
const operator = { group: PAAS_GROUP, versions: ['v1alpha2', 'v1alpha1'] };
const pods = { ...core, plural: 'pods', read: readClaimUser, terms: termsOfPod };

function readNamespace(object: V1Namespace): Namespace {
  const { name, inject, hasInjectAnnotation, group, openShift } = readVolumeNamespace(object);
  return { name, inject, hasInjectAnnotation, group, openShift, holder: holderOf(object) };
}

function readPaasNsRef({ metadata }: PaasNsObject): PaasNsRef {
  return { name: metadata.name, namespace: metadata.namespace ?? '' };
}

export const KINDS = {
  namespaces: { ...core, plural: 'namespaces', read: readNamespace },
  paas: { ...operator, plural: 'paas', read: readPaas },
  paasNs: { ...operator, plural: 'paasns', read: readPaasNsRef, terms: termsOfPaasNs },
  paasConfigs: {
    ...operator,
    plural: 'paasconfig',
    read: readPaasConfig,
    terms: ({ active }: PaasConfig) => (active ? ['active'] : []),
  },
  claims: { ...core, plural: 'persistentvolumeclaims', read: readClaim },
  volumes: { ...core, plural: 'persistentvolumes', read: readPersistentVolume, terms: termsOfVolume },
  storageClasses: { ...storage, plural: 'storageclasses', read: readStorageClass, terms: () => ['all'] },
  csiDrivers: { ...storage, plural: 'csidrivers', read: readCsiDriver },
  pods,
  pendingPods: {
    ...pods,
    read: readPendingPod,
    title: 'pendingpods',
    selectors: { fieldSelector: 'status.phase=Pending' },
  },
  groupedPods: {
    ...pods,
    title: 'groupedpods',
    selectors: { labelSelector: `${INJECTED_LABEL},${INJECTED_LABEL}!=${NOT_INJECTED}` },
  },
} satisfies Record<string, Kind<Named> & { terms?: (item: never) => string[] }>;

export type KindName = keyof typeof KINDS;
export type ItemOf<Name extends KindName> = ReturnType<(typeof KINDS)[Name]['read']>;

export const PAAS_KINDS: readonly KindName[] = ['namespaces', 'paas', 'paasNs', 'paasConfigs'];
export const VOLUME_KINDS: readonly KindName[] = ['namespaces', 'claims', 'volumes', 'storageClasses', 'csiDrivers'];
/** All Pods are too many to cache. These show who uses a new claim, and which groups are to be recorded. */
export const POD_KINDS: readonly KindName[] = ['pendingPods', 'groupedPods'];

/** `items` must be what this kind's `read` returns. */
export function newStore(kind: KindName, items: readonly Named[] = []): Store<Named> {
  const store = new Store((KINDS[kind] as { terms?: (item: Named) => string[] }).terms);
  for (const item of items) store.set(item);
  return store;
}

/** By its namespace, and by its name under each Paas that it could belong to. */
function termsOfPaasNs({ name, namespace }: PaasNsRef): string[] {
  return [namespace, ...prefixesOf(namespace).map((paas) => `${paas}/${name}`)];
}

/** By the claim that it is for, or if it is for none, by its class. */
function termsOfVolume({ claim, className }: PersistentVolume): string[] {
  return [claim ?? className ?? ''];
}

function termsOfPod({ namespace, claims }: ClaimUser): string[] {
  return claims.map((claim) => `${namespace}/${claim}`);
}
