import { forAll } from '../../common/for-all.ts';
import { type Amounts, formatAmounts } from '../../policy/quota/amounts.ts';
import { type PoolId, QUOTA_OF, SLICE } from '../../policy/quota/markers.ts';
import { grantsFor, orphansOf, type Plan, type Pool, shrunk } from '../../policy/quota/pool.ts';
import { Api, type CallOptions } from './api.ts';
import type { QuotaCache } from './cache.ts';
import { formatGrants, isIn, type Ledger, ledgerName, LEDGERS, type Quota, quotaName, QUOTAS } from './objects.ts';

/** A write that changes nothing makes no revision, so one that only voids a grant changes this annotation. */
const VOIDED = 'paasgate.io/voided-grant';

/**
 * The steps that move slack within one pool, for the lender and the reconciler alike: shrink, then grant, then raise.
 * A step resolves to false if another write came first, and the caller plans again. policy/quota/pool.ts says why any
 * number of them may run at once, and stop anywhere.
 */
export class PoolClient {
  readonly quotas: Api<Quota>;
  readonly ledgers: Api<Ledger>;

  constructor(
    readonly cache: QuotaCache,
    readonly id: PoolId,
    options: CallOptions,
  ) {
    this.quotas = new Api(cache.client, QUOTAS, cache.quotas, options);
    this.ledgers = new Api(cache.client, LEDGERS, cache.ledgers, options);
  }

  shrink(pool: Pool<Quota>, plan: Plan<Quota>): Promise<boolean> {
    return forAll(plan, async ([quota, target]) => {
      const slice = shrunk(pool, quota, target);
      if (!slice) return true;
      const text = formatAmounts(slice);
      const change = text === formatAmounts(quota.slice) ? { [VOIDED]: String(quota.revision) } : { [SLICE]: text };
      return this.quotas.patch(quota, { metadata: { annotations: change }, status: {} });
    });
  }

  async grant(raises: ReadonlyMap<Quota, Amounts>): Promise<boolean> {
    const pool = this.cache.pool(this.id);
    const grants = pool && grantsFor(pool, raises);
    if (!grants) return false;
    return (
      grants.size === 0 ||
      this.ledgers.patch(pool, { data: { grants: formatGrants(new Map([...pool.grants, ...grants])) } })
    );
  }

  /** Frees what was granted to quotas that have left. The ledger is read first, so no later grant is dropped. */
  async dropOrphans(): Promise<void> {
    const pool = this.cache.pool(this.id);
    if (!pool) return;
    const kept = new Map(pool.grants);
    await forAll(orphansOf(pool), async ([uid, { namespace }]) => {
      const quota = await this.readQuota(namespace);
      if (quota?.uid !== uid || !isIn(quota, this.id)) kept.delete(uid);
    });
    if (kept.size < pool.grants.size) await this.ledgers.patch(pool, { data: { grants: formatGrants(kept) } });
  }

  readQuota(namespace: string): Promise<Quota | undefined> {
    return this.quotas.get({ namespace, name: quotaName(this.id.paas) });
  }

  /** Brings the cache up to date, for the whole pool. */
  async refresh(): Promise<void> {
    const cached = this.cache.members(this.id);
    const [listed] = await Promise.all([
      this.quotas.list(`${QUOTA_OF}=${this.id.paas}`),
      this.ledgers.get({ namespace: this.cache.namespace, name: ledgerName(this.id) }),
    ]);
    const uids = new Set(listed.map(({ uid }) => uid));
    const missing = cached.filter(({ uid }) => !uids.has(uid));
    await forAll(missing, ({ namespace }) => this.readQuota(namespace));
  }
}
