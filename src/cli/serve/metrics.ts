import type { Informer } from '../../kube/informer.ts';
import type { Named } from '../../kube/store.ts';
import type { Metrics } from '../../common/metrics.ts';
import type { ClaimReconciler } from '../../controllers/claims/reconciler.ts';
import type { Services } from '../../webhook/services.ts';

/** Shows the state of the parts that talk to the cluster. */
export function exposeMetrics(metrics: Metrics, { cache, live, events }: Services, reconciler: ClaimReconciler): void {
  const perResource = (name: string, help: string, valueOf: (informer: Informer<Named>) => number): void => {
    metrics.sampled(name, help, ['resource'], () =>
      [...cache.informers.values()].map((informer) => [{ resource: informer.title }, valueOf(informer)]),
    );
  };
  perResource('cache_objects', 'Objects in the cache.', ({ store }) => store.size);
  perResource('cache_current', '1 while answers may come from the cache.', ({ isCurrent }) => Number(isCurrent));
  perResource(
    'cache_age_seconds',
    'Time since the last sign of life.',
    ({ heardAt }) => (performance.now() - heardAt) / 1000,
  );
  perResource('cache_lists_total', 'Full lists.', ({ lists }) => lists);
  perResource('cache_failures_total', 'Lists and watches that failed.', ({ failures }) => failures);

  const reads = metrics.counter('live_reads_total', 'Reads from the API server for reviews.', 'resource', 'result');
  live.onRead = (resource, succeeded) => reads.inc({ resource, result: succeeded ? 'ok' : 'failed' });
  metrics.sampled('records_total', 'Groups written on claims.', ['result'], () => [
    [{ result: 'ok' }, reconciler.written],
    [{ result: 'failed' }, reconciler.failed],
  ]);
  metrics.sampled('records_due', 'Claims that wait for the claim reconciler.', [], () => [
    [{}, reconciler.queue.depth],
  ]);
  metrics.sampled('events_dropped_total', 'Events that were over the rate, or refused.', [], () => [
    [{}, events.dropped],
  ]);
}
