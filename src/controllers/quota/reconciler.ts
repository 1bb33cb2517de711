import type { V1Namespace } from '@kubernetes/client-node';
import { KINDS } from '../../cache/kinds.ts';
import { messageOf } from '../../common/errors.ts';
import { forAll } from '../../common/for-all.ts';
import { quote } from '../../common/text.ts';
import { hasStatus } from '../../kube/client.ts';
import { pathOf } from '../../kube/resource.ts';
import { formatAmounts, fromResourceList, largest, toResourceList } from '../../policy/quota/amounts.ts';
import { CAPABILITY, describePool, type PoolId, QUOTA_OF, SLICE } from '../../policy/quota/markers.ts';
import { usedOf } from '../../policy/quota/pool.ts';
import { summarize } from '../../policy/quota/summary.ts';
import { MANAGED_BY } from '../../policy/tenancy/model.ts';
import type { QuotaCache } from './cache.ts';
import { hardPatch, isIn, type Quota, quotaName, type Stored } from './objects.ts';
import { PoolClient } from './pool-client.ts';
import { PoolReconciler, type QuotaPool, tryAgain } from './pool-reconciler.ts';
import { SpreadTimer } from './spread-timer.ts';

export interface QuotaState {
  /** Namespaces whose quota is in force, or that need none. */
  inForce: ReadonlySet<string>;
  pools: { capability?: string; total: Record<string, string>; used: Record<string, string> }[];
  /** One line for `kubectl get paas`, such as "limits.cpu: 12/40". */
  summary: string;
  /** A cause that the user must fix. */
  problem?: string;
}

/** Keeps the quotas and ledgers of a Paas equal to its pools. Only the leader runs it. */
export class QuotaReconciler {
  /** Told when a Paas should be reconciled again. */
  onChange: ((paas: string, cause: 'drift' | 'usage') => void) | undefined;
  private readonly timer = new SpreadTimer((paas) => this.onChange?.(paas, 'drift'));

  constructor(readonly cache: QuotaCache) {
    const noteChange = ({ pool }: Stored): void => {
      if (!pool) return;
      this.timer.noteChange(pool.paas);
      this.onChange?.(pool.paas, 'usage');
    };
    cache.quotas.subscribe(noteChange);
    cache.ledgers.subscribe(noteChange);
    // A namespace without its quota has no limit, so that cannot wait.
    cache.quotas.watched.subscribe(({ type, item }) => {
      if (type === 'deleted' && item.pool) this.onChange?.(item.pool.paas, 'drift');
    });
  }

  /** Never call it twice at once for one Paas. `pools` is undefined once that is gone; its namespaces may live on. */
  async reconcile(paas: string, pools: readonly QuotaPool[] | undefined, signal: AbortSignal): Promise<QuotaState> {
    const problems: string[] = [];
    const inForce = new Set<string>();
    let isDue: boolean | undefined;
    const isQuiet = (): boolean => (isDue ??= this.timer.isDue(paas));
    await forAll(pools ?? [], async (pool) => {
      const client = new PoolClient(this.cache, { paas, capability: pool.capability }, { signal });
      const problem = await this.reconcilePool(client, pool, isQuiet, signal);
      if (problem) problems.push(`the quota of ${describePool(client.id)} is not valid: ${problem}`);
      for (const { name } of pool.namespaces) if (this.isInForce(client.id, pool, name)) inForce.add(name);
    });
    await this.removeLeftovers(new PoolClient(this.cache, { paas }, { signal }), pools, inForce, signal);

    const figures = (pools ?? []).flatMap(({ capability }) => {
      const pool = this.cache.pool({ paas, capability });
      return pool ? [{ capability, total: pool.total, used: usedOf(pool) }] : [];
    });
    return {
      inForce,
      pools: figures.map(({ capability, total, used }) => {
        return { ...(capability && { capability }), total: toResourceList(total), used: toResourceList(used) };
      }),
      summary: summarize(figures),
      ...(problems.length > 0 && { problem: problems.sort().join('; ') }),
    };
  }

  /** Resolves to what is wrong with the total, if anything. The last valid one then stays in force. */
  private async reconcilePool(
    client: PoolClient,
    pool: QuotaPool,
    isQuiet: () => boolean,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const total = fromResourceList(pool.total);
    const [resource, text = ''] = Object.entries(pool.total).find(([name]) => !total.has(name)) ?? [];
    if (resource !== undefined) return `${quote(resource)} is ${quote(text)}, which is no quantity from 0 to 2^63 - 1`;
    if (!needsLedger(pool)) return undefined;
    try {
      await new PoolReconciler(client, total, pool.namespaces, signal).reconcile(isQuiet);
      return undefined;
    } catch (error) {
      if (hasStatus(error, 422)) return messageOf(error);
      throw error;
    }
  }

  private isInForce(id: PoolId, pool: QuotaPool, namespace: string): boolean {
    if (!isLimited(pool)) return true;
    const quota = this.cache.quota(id.paas, namespace);
    const total = this.cache.ledger(id)?.total;
    return !!quota && !!total && isIn(quota, id) && quota.enforced === formatAmounts(total);
  }

  private async removeLeftovers(
    client: PoolClient,
    pools: readonly QuotaPool[] | undefined,
    inForce: ReadonlySet<string>,
    signal: AbortSignal,
  ): Promise<void> {
    const { cache, id } = client;
    const poolOf = new Map(pools?.flatMap((pool) => pool.namespaces.map(({ name }) => [name, pool] as const)));
    // These are of a total that is no more, or of a Paas that had the namespace before.
    const replaced = [...poolOf]
      .filter(([namespace]) => inForce.has(namespace))
      .flatMap(([namespace, pool]) =>
        cache
          .quotasIn(namespace)
          .filter(({ name }) => (name === quotaName(id.paas) ? !isLimited(pool) : isOfAPaas(name))),
      );
    await forAll(replaced, (quota) => client.quotas.delete(quota));

    const strays = cache.quotasOf(id.paas).filter(({ namespace }) => !poolOf.has(namespace));
    await forAll(strays, async ({ namespace }) => {
      if (pools && (await this.holderOf(namespace, signal)) === id.paas) return;
      await tryAgain(() => makeNative(client, cache.quota(id.paas, namespace)));
    });

    const isWanted = (pool: PoolId): boolean =>
      cache.members(pool).length > 0 || !!pools?.some((p) => p.capability === pool.capability && needsLedger(p));
    const unwanted = cache.ledgersOf(id.paas).filter(({ pool }) => pool && !isWanted(pool));
    await forAll(unwanted, (ledger) => client.ledgers.delete(ledger));
  }

  /** Read live, since the cache of namespaces may be behind that of quotas. */
  private async holderOf(namespace: string, signal: AbortSignal): Promise<string | undefined> {
    const found = await this.cache.client.find<V1Namespace>(pathOf(KINDS.namespaces, 'v1', { name: namespace }), {
      signal,
    });
    return found?.metadata?.labels?.[MANAGED_BY];
  }
}

const isLimited = ({ total }: QuotaPool): boolean => Object.keys(total).length > 0;
const needsLedger = (pool: QuotaPool): boolean => isLimited(pool) && pool.namespaces.length > 0;
const isOfAPaas = (name: string): boolean => name.startsWith(quotaName(''));

/** Takes a quota out of its pool, with what it held as its limit. The marks go last, with the limit that is enforced. */
async function makeNative({ quotas, cache }: PoolClient, quota: Quota | undefined): Promise<boolean> {
  if (!quota?.pool) return true;
  const limit = largest(quota.slice, quota.used);
  if (!(await quotas.patch(quota, { spec: { hard: hardPatch(quota.hard, limit) } }))) return false;
  const patched = cache.quota(quota.pool.paas, quota.namespace);
  const metadata = { labels: { [QUOTA_OF]: null, [CAPABILITY]: null }, annotations: { [SLICE]: null } };
  return !patched || quotas.patch(patched, { metadata, status: { hard: hardPatch(patched.enforced, limit) } });
}
