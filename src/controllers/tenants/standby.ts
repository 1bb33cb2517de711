// When the reconciler must change nothing at all.
import type { QuotaCache } from '../quota/cache.ts';
import { HAS_OPERATOR_FINALIZER, type TenantCache } from './cache.ts';
import { OPERATOR_LEASE } from './kinds.ts';

/** A Lease outlives an operator that is removed. One that is only down has left its finalizers too. */
const OPERATOR_GONE_MS = 10 * 60_000;

export const STANDBY_REASONS = ['cache', 'crds', 'opr-paas'] as const;

export interface Standby {
  reason: (typeof STANDBY_REASONS)[number];
  cause: string;
}

export function standbyOf(cache: TenantCache, quotas: QuotaCache): Standby | undefined {
  const lease = cache.operatorLeases.values().find(({ namespace = '', renewedAt }) => {
    // A team may make any Lease in its own namespaces, and must not be able to stop the controller with one.
    const isOfATeam = cache.namespaces.store.get(namespace)?.marks.paas !== undefined;
    return !isOfATeam && Date.now() - renewedAt < OPERATOR_GONE_MS;
  });
  if (lease) {
    return {
      reason: 'opr-paas',
      cause: `opr-paas runs here: it holds the Lease ${lease.namespace ?? ''}/${OPERATOR_LEASE}`,
    };
  }
  const [finalized] = cache.paas.store.find(HAS_OPERATOR_FINALIZER);
  if (finalized) return { reason: 'opr-paas', cause: `opr-paas runs here: Paas ${finalized.name} has its finalizer` };
  const behind = [...cache.informers, ...quotas.informers].find(({ isCurrent }) => !isCurrent);
  if (behind) return { reason: 'cache', cause: `the cache of ${behind.title} is not current` };
  for (const kind of ['paas', 'paasNs', 'paasConfigs'] as const) {
    const [crd] = cache.crds[kind].store.values();
    if (crd && !crd.terminating && cache[kind].version) continue;
    const state = crd?.terminating ? 'is being deleted' : 'is not installed; apply manifests/crds';
    return { reason: 'crds', cause: `the CRD of ${cache[kind].kind.plural} ${state}` };
  }
  return undefined;
}
