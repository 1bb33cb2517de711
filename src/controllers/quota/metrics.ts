import type { Metrics, Sample } from '../../common/metrics.ts';
import type { Amounts } from '../../policy/quota/amounts.ts';
import { type Pool, usedOf } from '../../policy/quota/pool.ts';
import { ONE } from '../../policy/quota/quantity.ts';
import type { QuotaCache } from './cache.ts';

/** Each replica reports every pool, so that a change of leader leaves no gap. */
export function exposeQuotaMetrics(metrics: Metrics, cache: QuotaCache): void {
  const samplesOf = (amountsIn: (pool: Pool) => Amounts) => (): Sample[] =>
    cache.ledgers.watched.values().flatMap(({ pool: id }) => {
      const pool = id && cache.pool(id);
      if (!pool) return [];
      const labels = { paas: id.paas, capability: id.capability ?? '' };
      return [...amountsIn(pool)].map(([resource, amount]): Sample => {
        return [{ ...labels, resource }, Number(amount) / Number(ONE)];
      });
    });
  const labelNames = ['paas', 'capability', 'resource'];
  const totals = samplesOf(({ total }) => total);
  metrics.sampled('quota_hard', 'The total of a quota, in cores, bytes or objects.', labelNames, totals);
  metrics.sampled('quota_used', 'What the namespaces of a quota use together.', labelNames, samplesOf(usedOf));
}
