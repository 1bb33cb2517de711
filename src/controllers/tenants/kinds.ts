// The kinds that the tenant reconciler follows, and what it keeps of each.
import type { V1CustomResourceDefinition, V1Lease, V1Namespace, V1ObjectMeta } from '@kubernetes/client-node';
import type { ValidateFunction } from 'ajv';
import { type ItemOf, KINDS } from '../../cache/kinds.ts';
import { messageOf } from '../../common/errors.ts';
import { validate } from '../../common/validate.ts';
import type { Kind } from '../../kube/informer.ts';
import { LEASES } from '../../kube/lease.ts';
import type { Named } from '../../kube/store.ts';
import { secretsIn } from '../../policy/provisioning/not-provided.ts';
import {
  isPaasConfigSpec,
  isPaasSpec,
  type PaasConfigSpec,
  type PaasSpec,
  type WithSecrets,
} from '../../policy/provisioning/objects.schema.ts';
import type { Requester } from '../../policy/provisioning/requests.ts';
import { readablePartOf, rolesPartOf } from '../../policy/provisioning/revocation.ts';
import { PAAS_GROUP } from '../../policy/tenancy/model.ts';
import { type Guardrails, hasGuardrails, type Marks, readMarks } from './marks.ts';

export const OPERATOR_LEASE = `74669540.${PAAS_GROUP}`;
const OPERATOR_FINALIZER = `paas.${PAAS_GROUP}/finalizer`;

export interface Condition {
  type: string;
  status: string;
  reason: string;
  message: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

export type Status = { conditions?: Condition[] } & Record<string, unknown>;

interface CustomObject {
  metadata: Omit<V1ObjectMeta, 'creationTimestamp'> & { name: string; creationTimestamp: string };
  spec?: WithSecrets & { groups?: string[] };
  status?: Status;
}

/** A Paas or a PaasNS. */
export interface WithStatus extends Named {
  uid: string;
  resourceVersion: string;
  generation: number;
  status: Status;
}

/** A spec, or why it is invalid and what it still says of access. */
type Checked<Spec, Part = Spec> = { spec: Spec } | { invalid: string; readable: Part };

// `facts` is the part of an object that the hierarchy reads.
export type StoredPaas = WithStatus & Checked<PaasSpec> & { facts: ItemOf<'paas'>; hasOperatorFinalizer: boolean };
type StoredPaasNs = WithStatus & Requester & { facts: ItemOf<'paasNs'>; notProvided: string[] };
export type StoredConfig = Named &
  Checked<PaasConfigSpec, PaasConfigSpec | undefined> & { facts: ItemOf<'paasConfigs'> };

export interface StoredNamespace extends Named {
  facts: ItemOf<'namespaces'>;
  uid: string;
  resourceVersion: string;
  terminating: boolean;
  marks: Marks;
  hasGuardrails: boolean;
  /** Kept only if a Paas is among them, as opr-paas leaves it. */
  owners: V1ObjectMeta['ownerReferences'];
}

export interface StoredCrd extends Named {
  uid: string;
  terminating: boolean;
  /** By version: the fields that a status may have, or undefined if it may have any. */
  statusFields: Record<string, string[] | undefined>;
}

export const PAAS: Kind<StoredPaas> = {
  ...KINDS.paas,
  read: (object: CustomObject) => ({
    ...readStatus(object),
    ...readSpec(isPaasSpec, readablePartOf, object),
    facts: KINDS.paas.read(object as never),
    hasOperatorFinalizer: object.metadata.finalizers?.includes(OPERATOR_FINALIZER) ?? false,
  }),
};

export const PAAS_NS: Kind<StoredPaasNs> = {
  ...KINDS.paasNs,
  read: (object: CustomObject) => ({
    ...readStatus(object),
    namespace: object.metadata.namespace ?? '',
    createdAt: object.metadata.creationTimestamp,
    groups: object.spec?.groups ?? [],
    notProvided: secretsIn(object.spec, ['spec']),
    facts: KINDS.paasNs.read(object as never),
  }),
};

export const PAAS_CONFIG: Kind<StoredConfig> = {
  ...KINDS.paasConfigs,
  read: (object: CustomObject) => ({
    name: object.metadata.name,
    ...readSpec(isPaasConfigSpec, rolesPartOf, object),
    facts: KINDS.paasConfigs.read(object as never),
  }),
};

export function namespaceKind(guardrails: Guardrails): Kind<StoredNamespace> {
  const read = (object: V1Namespace): StoredNamespace => {
    const { metadata = {} } = object;
    const { name = '', uid = '', resourceVersion = '', deletionTimestamp, ownerReferences } = metadata;
    return {
      name,
      uid,
      resourceVersion,
      terminating: Boolean(deletionTimestamp),
      facts: KINDS.namespaces.read(object),
      marks: readMarks(metadata),
      hasGuardrails: hasGuardrails(metadata, guardrails),
      owners: ownerReferences?.some(isPaasReference) ? ownerReferences : undefined,
    };
  };
  return { ...KINDS.namespaces, read };
}

export function isPaasReference({ apiVersion }: { apiVersion: string }): boolean {
  return apiVersion.startsWith(`${PAAS_GROUP}/`);
}

export const CLAIMS: Kind<Named> = { ...KINDS.claims, read: readName };

/** A cluster need not have their CRD. */
export const SNAPSHOTS: Kind<Named> = {
  group: 'snapshot.storage.k8s.io',
  versions: ['v1', 'v1beta1'],
  plural: 'volumesnapshots',
  read: readName,
};

export const OPERATOR_LEASES: Kind<Named & { renewedAt: number }> = {
  ...LEASES,
  selectors: { fieldSelector: `metadata.name=${OPERATOR_LEASE}` },
  read: ({ metadata = {}, spec }: V1Lease) => ({
    name: OPERATOR_LEASE,
    namespace: metadata.namespace,
    renewedAt: new Date(spec?.renewTime ?? metadata.creationTimestamp ?? 0).getTime(),
  }),
};

/** One CRD by name, since a cluster's others may be very large. */
export function crdKind({ plural }: { plural: string }): Kind<StoredCrd> {
  const name = `${plural}.${PAAS_GROUP}`;
  const read = ({ metadata = {}, spec }: V1CustomResourceDefinition): StoredCrd => {
    const statusFields: StoredCrd['statusFields'] = {};
    for (const { name: version, schema } of spec.versions) {
      const status = schema?.openAPIV3Schema?.properties?.status;
      statusFields[version] = status ? status.properties && Object.keys(status.properties) : [];
    }
    return { name, uid: metadata.uid ?? '', terminating: Boolean(metadata.deletionTimestamp), statusFields };
  };
  const selectors = { fieldSelector: `metadata.name=${name}` };
  return { group: 'apiextensions.k8s.io', versions: ['v1'], plural: 'customresourcedefinitions', selectors, read };
}

function readName({ metadata: { name, namespace } }: CustomObject): Named {
  return { name, namespace };
}

function readStatus({ metadata, status = {} }: CustomObject): WithStatus {
  const { name, uid = '', resourceVersion = '', generation = 0 } = metadata;
  return { name, uid, resourceVersion, generation, status };
}

function readSpec<Spec, Part>(
  isValid: ValidateFunction<Spec>,
  partOf: (spec: unknown) => Part,
  { spec }: CustomObject,
): Checked<Spec, Part> {
  try {
    return { spec: validate(isValid, spec ?? {}, ['spec']) };
  } catch (error) {
    return { invalid: messageOf(error), readable: partOf(spec) };
  }
}
