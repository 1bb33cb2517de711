// One inner model for both generations of the operator's API.
import type { V1Namespace } from '@kubernetes/client-node';
import { RE2JS, RE2JSException } from 're2js';
import { quote } from '../../common/text.ts';
import type { Finding } from '../finding.ts';
import type { PaasConfigObject, PaasNsObject, PaasObject, Quotas } from './objects.schema.ts';

export const PAAS_GROUP = 'cpet.belastingdienst.nl';
export const ADOPT_BY = 'paasgate.io/adopt-by';
export const MANAGED_BY = `${PAAS_GROUP}/managed-by-paas`;
/** The holder of a namespace that another kind of controller owns. No Paas can have this name. */
const STRANGER = '(another controller)';

export interface Paas {
  name: string;
  /** Only v1alpha1 is served, so the operator is 1.x and makes a system namespace. */
  legacy: boolean;
  terminating: boolean;
  /** Each name in `spec.namespaces`, with its index or key there. */
  namespaces: ReadonlyMap<string, string | number>;
  capabilities: ReadonlySet<string>;
  groups: ReadonlySet<string>;
}

/** All that the hierarchy needs of a stored PaasNS. */
export interface PaasNsRef {
  name: string;
  namespace: string;
}

export interface PaasNs extends PaasNsRef {
  paas: string | undefined;
  groups: readonly string[];
  terminating: boolean;
}

export interface HeldNamespace {
  name: string;
  holder: string | undefined;
}

export interface PaasConfig {
  name: string;
  active: boolean;
  capabilitiesWithQuota: readonly string[];
  paasNsPattern: RE2JS | undefined;
  namespacePattern: RE2JS | undefined;
  /** One for each pattern that does not compile. Such a pattern checks nothing, so that it locks no team out. */
  findings: Finding[];
}

/** All that the tenancy policy knows of a cluster. */
export interface PaasFacts {
  paas(name: string): Paas | undefined;
  namespace(name: string): HeldNamespace | undefined;
  activeConfig(): PaasConfig | undefined;
  /** The PaasNS objects of this name in namespaces that start with the name of `paas`. */
  paasNsNamed(name: string, paas: string): readonly PaasNsRef[];
  paasNsIn(namespace: string): readonly PaasNsRef[];
}

/** `servedVersion` is the cluster's best version, or `unknown`. Leave it out for an object that was read in that version. */
export function readPaas({ apiVersion, metadata, spec = {} }: PaasObject, servedVersion?: string): Paas {
  const isV1alpha1 = apiVersion.endsWith('/v1alpha1');
  const isSurelyLegacy = isV1alpha1 && (servedVersion ?? 'v1alpha1') === 'v1alpha1';
  const { namespaces = [], capabilities = {}, groups = {} } = spec;
  const entries = Array.isArray(namespaces)
    ? namespaces.map((name, index) => [name, index] as const)
    : Object.keys(namespaces).map((name) => [name, name] as const);
  return {
    name: metadata.name,
    legacy: isV1alpha1 && servedVersion !== 'v1alpha2',
    terminating: Boolean(metadata.deletionTimestamp),
    // Under operator 1.x a capability, enabled or not, hides the same name here. The conversion to v1alpha2 keeps it.
    namespaces: new Map<string, string | number>(
      entries.filter(([name]) => !(isSurelyLegacy && Object.hasOwn(capabilities, name))),
    ),
    capabilities: new Set(Object.keys(capabilities).filter((name) => capabilities[name]?.enabled ?? !isV1alpha1)),
    groups: new Set(Object.keys(groups)),
  };
}

export function readPaasNs({ metadata, spec = {} }: PaasNsObject, namespace: string): PaasNs {
  return {
    name: metadata.name,
    namespace,
    // The operator's older docs spell the field `Paas`. Go clients send "" for a field that is not set.
    paas: spec.paas || spec.Paas || undefined,
    groups: spec.groups ?? [],
    terminating: Boolean(metadata.deletionTimestamp),
  };
}

export function readPaasConfig({ metadata, spec = {}, status }: PaasConfigObject): PaasConfig {
  const findings: Finding[] = [];
  const compile = (pattern: string | undefined, ...field: string[]): RE2JS | undefined => {
    try {
      return pattern ? RE2JS.compile(pattern) : undefined;
    } catch (error) {
      if (!(error instanceof RE2JSException)) throw error;
      const message = `The pattern ${quote(pattern ?? '')} does not compile, so no name is checked against it. Correct it, in Go's syntax: ${quote(error.message, 200)}`;
      findings.push({
        severity: 'not-checked',
        rule: 'invalid-pattern',
        path: ['spec', 'validations', ...field],
        message,
      });
      return undefined;
    }
  };
  const { paas, paasNs } = spec.validations ?? {};
  const forPaasNs = compile(paasNs?.name, 'paasNs', 'name');
  const forNamespaces = compile(paas?.namespaceName, 'paas', 'namespaceName');
  const capabilities = Object.entries(spec.capabilities ?? {});
  return {
    name: metadata.name,
    active: status?.conditions?.some(({ type, status }) => type === 'Active' && status === 'True') ?? false,
    capabilitiesWithQuota: capabilities.filter(([, { quotas }]) => hasQuota(quotas)).map(([name]) => name),
    paasNsPattern: paasNs?.name ? forPaasNs : forNamespaces,
    namespacePattern: paas?.namespaceName ? forNamespaces : forPaasNs,
    findings,
  };
}

function hasQuota({ defaults, min, max }: Quotas = {}): boolean {
  return Object.keys({ ...defaults, ...min, ...max }).length > 0;
}

export function holderOf({ metadata = {} }: V1Namespace): string | undefined {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  if (owner) return owner.kind === 'Paas' && owner.apiVersion.startsWith(`${PAAS_GROUP}/`) ? owner.name : STRANGER;
  return metadata.labels?.[MANAGED_BY] || metadata.annotations?.[ADOPT_BY] || undefined;
}
