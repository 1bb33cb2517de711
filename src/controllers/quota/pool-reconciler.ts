import { forAll } from '../../common/for-all.ts';
import { type Call, ignoreStatus } from '../../kube/client.ts';
import { pathOf } from '../../kube/resource.ts';
import {
  above,
  amountOf,
  type Amounts,
  amountsFor,
  formatAmounts,
  largest,
  NOTHING,
  type ResourceList,
  toResourceList,
} from '../../policy/quota/amounts.ts';
import { CAPABILITY, SLICE } from '../../policy/quota/markers.ts';
import { ceilingOf, type Pool } from '../../policy/quota/pool.ts';
import { planSpread } from '../../policy/quota/spread.ts';
import { formatGrants, hardPatch, isIn, labelsOf, ledgerName, type Quota, quotaName, QUOTAS } from './objects.ts';
import type { PoolClient } from './pool-client.ts';

/** Namespaces that share one total. */
export interface QuotaPool {
  /** Undefined for the Paas's own pool. */
  capability: string | undefined;
  /** As the user wrote it. Empty means no limit. */
  total: ResourceList;
  /** Those that exist and carry the Paas's label, released ones too. Sorted. One that `isNew` was just created. */
  namespaces: readonly { name: string; terminating: boolean; isNew: boolean }[];
}

/** After so many lost races a step is left to the next reconcile, which the winner's write brings about. */
const MAX_TRIES = 4;

export async function tryAgain(step: () => Promise<boolean>): Promise<boolean> {
  for (let tries = 0; tries < MAX_TRIES; tries++) if (await step()) return true;
  return false;
}

/** Gives one pool its ledger, each of its namespaces a quota, and each quota a slice. It writes only what differs. */
export class PoolReconciler {
  private readonly hard: string;
  private readonly newNamespaces: ReadonlySet<string>;
  private readonly namespaces: readonly string[];

  constructor(
    private readonly client: PoolClient,
    private readonly total: Amounts,
    namespaces: QuotaPool['namespaces'],
    private readonly signal: AbortSignal,
  ) {
    this.hard = formatAmounts(total);
    // A terminating namespace takes no new object. Its quota counts for as long as it is there.
    this.namespaces = namespaces.filter(({ terminating }) => !terminating).map(({ name }) => name);
    this.newNamespaces = new Set(namespaces.filter(({ isNew }) => isNew).map(({ name }) => name));
  }

  /** Writes that can wait, as for slack that is merely uneven, are made only if `isQuiet` agrees. */
  async reconcile(isQuiet: () => boolean): Promise<void> {
    const { client } = this;
    const isNewTotal = formatAmounts(client.cache.ledger(client.id)?.total ?? NOTHING) !== this.hard;
    if (isNewTotal) await this.validateTotal();
    if (!(await tryAgain(() => this.storeTotal()))) return;
    const outsiders = this.namespaces.filter((namespace) => !this.hasJoined(namespace));
    try {
      await forAll(outsiders, (namespace) => tryAgain(() => this.join(namespace)));
    } finally {
      await client.dropOrphans();
      const isUrgent = isNewTotal || outsiders.length > 0;
      await tryAgain(() => this.spread(() => isUrgent || isQuiet()));
      await tryAgain(() => forAll(this.unenforced(), (quota) => this.writeStatus(quota, quota.slice)));
      await this.dropManagedFields(isQuiet);
    }
  }

  /**
   * Each create in a namespace writes its quota. Tracking who set which field costs that write more than our admission
   * objects do, and the API server stops it for good once the list is empty.
   */
  private async dropManagedFields(isQuiet: () => boolean): Promise<void> {
    const { cache, id, quotas } = this.client;
    const tracked = cache.members(id).filter(({ hasManagedFields }) => hasManagedFields);
    if (tracked.length === 0 || !isQuiet()) return;
    await forAll(tracked, (quota) => quotas.patch(quota, { metadata: { managedFields: [{}] } }));
  }

  /** The API server knows which names and amounts a quota may have. It throws a 422 before anything has changed. */
  private async validateTotal(): Promise<void> {
    const [namespace] = this.namespaces;
    if (namespace === undefined) return;
    const call: Call = {
      method: 'POST',
      query: { dryRun: 'All' },
      body: this.newQuota(namespace),
      signal: this.signal,
    };
    await this.client.cache.client.call(pathOf(QUOTAS, 'v1', { namespace }), call).catch(ignoreStatus(403, 404, 409));
  }

  private async storeTotal(): Promise<boolean> {
    const { client } = this;
    const { cache, id } = client;
    const ledger = cache.ledger(id);
    const metadata = { namespace: cache.namespace, name: ledgerName(id), labels: labelsOf(id) };
    if (ledger) {
      const isStored = isIn(ledger, id) && formatAmounts(ledger.total) === this.hard;
      return isStored || client.ledgers.patch(ledger, { metadata, data: { total: this.hard } });
    }
    // The ledger of a pool with members was lost. A new one must bound their slices, also for a lender that is behind.
    if (cache.members(id).length > 0) await client.refresh();
    const grants = cache.members(id).map((quota): [string, Quota] => [quota.uid, quota]);
    return client.ledgers.create({ metadata, data: { total: this.hard, grants: formatGrants(grants) } });
  }

  private hasJoined(namespace: string): boolean {
    const { cache, id } = this.client;
    const quota = cache.quota(id.paas, namespace);
    return quota !== undefined && quota.isMarked && isIn(quota, id) && quota.hard === this.hard;
  }

  /** A quota joins with an empty slice. No revision guards a create, so a stalled one could land at any later time. */
  private async join(namespace: string): Promise<boolean> {
    const { cache, id, quotas } = this.client;
    if (this.hasJoined(namespace)) return true;
    const quota = cache.quota(id.paas, namespace);
    if (!quota) return quotas.create(this.newQuota(namespace));
    return quotas.patch(quota, {
      metadata: {
        labels: { [CAPABILITY]: null, ...labelsOf(id) },
        annotations: { [SLICE]: isIn(quota, id) ? formatAmounts(quota.slice) : this.format(NOTHING) },
      },
      // Scopes cannot change, so this fails on a quota of the same name that would count only some objects.
      spec: { hard: hardPatch(quota.hard, this.total), scopes: null, scopeSelector: null },
    });
  }

  private newQuota(namespace: string): { metadata: { namespace: string; name: string }; spec: object } {
    const { id } = this.client;
    const marks = { labels: labelsOf(id), annotations: { [SLICE]: this.format(NOTHING) } };
    return { metadata: { namespace, name: quotaName(id.paas), ...marks }, spec: { hard: toResourceList(this.total) } };
  }

  private async spread(isDue: () => boolean): Promise<boolean> {
    const { client } = this;
    const { cache, id } = client;
    const pool = cache.pool(id);
    const plan = pool && planSpread(pool);
    if (!plan || plan.size === 0 || !(isUnsettled(pool) || isDue())) return true;
    if (!(await client.shrink(pool, plan))) return false;
    const targets = new Map([...plan].map(([{ uid }, target]) => [uid, target]));
    const raises = new Map<Quota, Amounts>();
    for (const quota of cache.members(id)) {
      const target = targets.get(quota.uid) ?? NOTHING;
      if (above(target, quota.slice).length > 0) raises.set(quota, largest(quota.slice, target));
    }
    return (await client.grant(raises)) && forAll(raises, ([quota, slice]) => this.writeStatus(quota, slice));
  }

  private unenforced(): Quota[] {
    const isEnforced = ({ enforced, slice }: Quota): boolean =>
      enforced === this.hard && formatAmounts(slice) === this.format(slice);
    return this.client.cache.members(this.client.id).filter((quota) => quota.hard === this.hard && !isEnforced(quota));
  }

  /**
   * A quota limits nothing until it has a status, which kube-controller-manager may take seconds to write. Only a new
   * namespace is known to be empty. Elsewhere `used` stays out, and the API server refuses until it has been counted.
   */
  private writeStatus(quota: Quota, slice: Amounts): Promise<boolean> {
    const isEmpty = quota.enforced === '' && this.newNamespaces.has(quota.namespace);
    const used = isEmpty ? toResourceList(amountsFor(this.total.keys(), () => 0n)) : undefined;
    const status = quota.hard === this.hard ? { hard: hardPatch(quota.enforced, this.total), used } : {};
    return this.client.quotas.patch(quota, { metadata: { annotations: { [SLICE]: this.format(slice) } }, status });
  }

  /** A slice names each resource of the total, so that it can stand as a native quota. */
  private format(slice: Amounts): string {
    return formatAmounts(amountsFor(this.total.keys(), (resource) => amountOf(slice, resource)));
  }
}

/** A member is not in force yet, or uses what another may still count on. */
function isUnsettled(pool: Pool<Quota>): boolean {
  return pool.members.some(
    (quota) => quota.enforced !== quota.hard || above(quota.used, ceilingOf(pool, quota)).length > 0,
  );
}
