// Turns a manifest into the object that the API server would take from it.
import type { ValidateFunction } from 'ajv';
import { keyOf } from '../../kube/store.ts';
import { type FieldPath, quote } from '../../common/text.ts';
import { ShapeError, validate } from '../../common/validate.ts';
import { type KindName, KINDS } from '../../cache/kinds.ts';
import { isPod, isWorkload } from '../../policy/fsgroup/pod.schema.ts';
import { templatePathOf } from '../../policy/fsgroup/templates.ts';
import { isMap, withoutNulls, valueAt } from '../../common/untyped.ts';
import type { Manifest } from '../files/read.ts';
import { PAAS_GROUP } from '../../policy/tenancy/model.ts';
import { isPaas, isPaasNs } from '../../policy/tenancy/objects.schema.ts';
import type { Finding } from '../../policy/finding.ts';
import type { ObjectName } from '../finding.ts';
import { WORKLOADS } from '../workloads.ts';
import { checkIndentation } from './indentation.ts';
import * as schemas from './objects.schema.ts';

/** An object of a kind that paasgate reads. */
export interface Entry extends ObjectName, Omit<Manifest, 'object'> {
  object: schemas.KubeObject;
  /** Where the inventory keeps its kind. */
  store: KindName | undefined;
  /** Neither the manifest nor the caller named a namespace. */
  isNamespaceGuessed: boolean;
  findings: Finding[];
}

const FACTS = new Map<string, { store: KindName; isValid?: ValidateFunction; isNamespaced?: boolean }>([
  ['Namespace', { store: 'namespaces' }],
  ['Paas', { store: 'paas', isValid: isPaas }],
  ['PaasNS', { store: 'paasNs', isValid: isPaasNs, isNamespaced: true }],
  ['PaasConfig', { store: 'paasConfigs', isValid: schemas.isPaasConfig }],
  ['PersistentVolumeClaim', { store: 'claims', isValid: schemas.isClaim, isNamespaced: true }],
  ['PersistentVolume', { store: 'volumes', isValid: schemas.isPersistentVolume }],
  ['StorageClass', { store: 'storageClasses', isValid: schemas.isStorageClass }],
  ['CSIDriver', { store: 'csiDrivers', isValid: schemas.isCsiDriver }],
]);
const OPERATOR_KINDS = ['Paas', 'PaasNS', 'PaasConfig'];

/** Returns undefined for a kind that paasgate does not know, and throws a ShapeError for a malformed object. */
export function entryOf({ object: written, document, at }: Manifest, namespace: string | undefined): Entry | undefined {
  const kind = knownKindOf(written);
  if (kind === undefined) return undefined;
  checkIndentation(written);
  const object = validate(schemas.isObject, { ...(withoutNulls(written) as object), kind });
  checkShape(object);
  const fact = FACTS.get(kind);
  const { metadata } = object;
  const name = metadata.name || metadata.generateName;
  if (!name) throw new ShapeError(['metadata'], 'must have a name', undefined, 'name');
  const isNamespaced = fact ? fact.isNamespaced === true : true;
  const isNamespaceGuessed = isNamespaced && !metadata.namespace && namespace === undefined;
  const home = isNamespaced ? metadata.namespace || (namespace ?? 'default') : undefined;
  Object.assign(metadata, { name, namespace: home });
  const findings = OPERATOR_KINDS.includes(kind) ? typosIn(written, kind) : [];
  return { kind, name, namespace: home, object, document, at, store: fact?.store, isNamespaceGuessed, findings };
}

export type Policy = 'paas' | 'fsGroup';

export function policiesReading(kind: string): Policy[] {
  if (kind === 'Namespace') return ['paas', 'fsGroup'];
  if (/^paas(ns|config)?$/i.test(kind)) return ['paas'];
  return FACTS.has(kind) || WORKLOADS.has(kind) ? ['fsGroup'] : [];
}

export function identityOf(entry: Entry): string {
  return `${entry.store ?? WORKLOADS.get(entry.kind)?.plural ?? ''}/${keyOf(entry)}`;
}

function knownKindOf({ apiVersion, kind: written }: Manifest['object']): string | undefined {
  const kind = OPERATOR_KINDS.find((known) => known.toLowerCase() === written.toLowerCase()) ?? written;
  const store = FACTS.get(kind)?.store;
  const resource = store ? KINDS[store] : WORKLOADS.get(kind);
  const [version = '', group = ''] = (typeof apiVersion === 'string' ? apiVersion : '').split('/').reverse();
  if (!resource && group === PAAS_GROUP) throw new ShapeError(['kind'], `must be one of: ${OPERATOR_KINDS.join(', ')}`);
  if (!resource) return undefined;
  if (group === resource.group && resource.versions.includes(version)) return kind;
  // Another API may have a kind of the same name. But a Paas with a typo in this field must not pass unseen.
  if (resource.group !== PAAS_GROUP || (group !== PAAS_GROUP && group !== '')) return undefined;
  const known = resource.versions.map((served) => `${PAAS_GROUP}/${served}`);
  throw new ShapeError(['apiVersion'], `must be ${known.join(' or ')}`);
}

function checkShape(object: schemas.KubeObject): void {
  const { kind, apiVersion } = object;
  const isValid = kind === 'StatefulSet' ? isWorkload : FACTS.get(kind)?.isValid;
  if (isValid) validate(isValid, object);
  const template = templatePathOf(kind);
  if (WORKLOADS.has(kind)) validate(isPod, valueAt(object, ...template) ?? {}, template);
  const namespaces = kind === 'Paas' ? valueAt(object, 'spec', 'namespaces') : undefined;
  const wantsList = apiVersion.endsWith('/v1alpha1');
  if (namespaces !== undefined && Array.isArray(namespaces) !== wantsList) {
    const form = wantsList ? 'a list of names in v1alpha1' : 'a map in v1alpha2, such as "ns1: {}"';
    throw new ShapeError(['spec', 'namespaces'], `must be ${form}`);
  }
}

/** Mistakes that the webhook never sees, because the API server rejects or drops them first. */
function typosIn(written: Manifest['object'], kind: string): Finding[] {
  const misspelled = (path: FieldPath, wrong: string, right: string): Finding => {
    const message = `A cluster rejects ${quote(wrong)}. Write ${quote(right)}.`;
    return { severity: 'violation', rule: 'misspelled', path, message };
  };
  const typos = written.kind === kind ? [] : [misspelled(['kind'], `kind: ${written.kind}`, `kind: ${kind}`)];
  const spec = isMap(written.spec) ? written.spec : {};
  if (kind === 'PaasNS' && 'Paas' in spec) typos.push(misspelled(['spec', 'Paas'], 'spec.Paas', 'spec.paas'));
  for (const field of kind === 'Paas' ? ['namespaces', 'capabilities', 'groups'] : []) {
    for (const [key, value] of Object.entries(isMap(spec[field]) ? spec[field] : {})) {
      if (value !== null) continue;
      const message = `The API server drops an entry that has no value. Write ${quote(`${key}: {}`)}.`;
      typos.push({ severity: 'warning', rule: 'empty-entry', path: ['spec', field, key], message });
    }
  }
  return typos;
}
