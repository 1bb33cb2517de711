// How a pool is stored: a ResourceQuota in each namespace, and a ConfigMap in paasgate's own as its ledger.
import type { V1ConfigMap, V1ResourceQuota } from '@kubernetes/client-node';
import type { Kind } from '../../kube/informer.ts';
import { APP_MANAGED_BY } from '../../kube/resource.ts';
import {
  type Amounts,
  formatAmounts,
  fromResourceList,
  parseAmounts,
  toResourceList,
} from '../../policy/quota/amounts.ts';
import { CAPABILITY, type PoolId, poolIn, QUOTA_OF, SLICE } from '../../policy/quota/markers.ts';
import type { Grant, Member } from '../../policy/quota/pool.ts';

export interface Stored {
  name: string;
  namespace: string;
  uid: string;
  revision: bigint;
  /** Undefined for a quota that has left its pool, and is a native one now. */
  pool: PoolId | undefined;
}

export interface Quota extends Stored, Member {
  /** It has what the informer selects by, and what the admission policy reads. */
  isMarked: boolean;
  hasManagedFields: boolean;
  /** `spec.hard` and `status.hard`, by `formatAmounts`. The API server enforces the second. */
  hard: string;
  enforced: string;
}

export interface Ledger extends Stored {
  total: Amounts;
  grants: ReadonlyMap<string, Grant>;
}

export const QUOTAS: Kind<Quota> = {
  group: '',
  versions: ['v1'],
  plural: 'resourcequotas',
  selectors: { labelSelector: `${APP_MANAGED_BY}=paasgate` },
  read(object: V1ResourceQuota): Quota {
    const { metadata, spec, status } = object;
    const slice = metadata?.annotations?.[SLICE];
    return {
      ...identityOf(object),
      isMarked: slice !== undefined && metadata?.labels?.[APP_MANAGED_BY] === 'paasgate',
      hasManagedFields: metadata?.managedFields !== undefined,
      slice: parseAmounts(slice),
      used: fromResourceList(status?.used),
      hard: formatAmounts(fromResourceList(spec?.hard)),
      enforced: formatAmounts(fromResourceList(status?.hard)),
    };
  },
};

export const LEDGERS: Kind<Ledger> = {
  group: '',
  versions: ['v1'],
  plural: 'configmaps',
  selectors: { labelSelector: QUOTA_OF },
  read(object: V1ConfigMap): Ledger {
    return { ...identityOf(object), total: parseAmounts(object.data?.total), grants: parseGrants(object.data?.grants) };
  },
};

function identityOf({ metadata = {} }: V1ResourceQuota | V1ConfigMap): Stored {
  const { name = '', namespace = '', uid = '', resourceVersion = '0', labels } = metadata;
  return { name, namespace, uid, revision: BigInt(resourceVersion), pool: poolIn(labels) };
}

/** Kubernetes' own refusals name the quota, and so the Paas. */
export function quotaName(paas: string): string {
  return `paas-${paas}`;
}

/** No capability has a dot in its name, so no two pools share a ledger. */
export function ledgerName({ paas, capability }: PoolId): string {
  return capability === undefined ? `quota.${paas}` : `quota-${capability}.${paas}`;
}

export function isIn({ pool }: Stored, id: PoolId): boolean {
  return pool?.paas === id.paas && pool.capability === id.capability;
}

export function labelsOf({ paas, capability }: PoolId): Record<string, string> {
  return {
    [APP_MANAGED_BY]: 'paasgate',
    [QUOTA_OF]: paas,
    ...(capability !== undefined && { [CAPABILITY]: capability }),
  };
}

/** One line for each grant. With a key for each, the API server would spend milliseconds on their managedFields. */
export function formatGrants(grants: Iterable<readonly [string, Grant]>): string {
  return [...grants]
    .map(([uid, { namespace, revision, slice }]) => `${namespace} ${uid} ${revision} ${formatAmounts(slice)}\n`)
    .join('');
}

function parseGrants(text = ''): Map<string, Grant> {
  const grants = new Map<string, Grant>();
  for (const [, namespace = '', uid = '', revision = '', slice] of text.matchAll(/^(\S+) (\S+) (\d+) (.*)$/gm)) {
    grants.set(uid, { namespace, revision: BigInt(revision), slice: parseAmounts(slice) });
  }
  return grants;
}

/** The merge patch that turns a `hard` of `before` into `after`. */
export function hardPatch(before: string, after: Amounts): Record<string, string | null> {
  const dropped = [...parseAmounts(before).keys()].map((resource) => [resource, null] as const);
  return { ...Object.fromEntries(dropped), ...toResourceList(after) };
}
