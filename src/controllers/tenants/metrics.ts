import { groupBy } from '../../common/group-by.ts';
import type { Metrics, Sample } from '../../common/metrics.ts';
import type { TenantController } from './controller.ts';
import type { StoredNamespace, StoredPaas } from './kinds.ts';
import { STANDBY_REASONS } from './standby.ts';

const RESULTS = ['ok', 'stale', 'failed'] as const;
const NAMESPACE_STATES = ['active', 'claims', 'orphaned', 'deleting'];

export interface Counters {
  reconciled: (result: (typeof RESULTS)[number], seconds: number) => void;
  wrote: (resource: string) => void;
}

export function countersIn(metrics: Metrics): Counters {
  const reconciles = metrics.counter('controller_reconciles_total', 'Reconciles of a Paas.', 'result');
  const buckets = [0.001, 0.01, 0.05, 0.1, 0.5, 2.5, 10, 60];
  const duration = metrics.histogram('controller_reconcile_duration_seconds', 'Time for one Paas.', buckets);
  const writes = metrics.counter('controller_writes_total', 'Writes sent for a Paas, quotas aside.', 'resource');
  // Prometheus sees no increase in a counter that appears with its first count.
  for (const result of RESULTS) reconciles.inc({ result }, 0);
  return {
    reconciled(result, seconds) {
      reconciles.inc({ result });
      duration.observe(seconds);
    },
    wrote: (resource) => writes.inc({ resource }),
  };
}

export function exposeTenantMetrics(metrics: Metrics, controller: TenantController): void {
  const { paas, namespaces } = controller.cache;
  metrics.sampled('controller_leader', '1 on the replica that reconciles.', [], () => [[{}, controller.queue ? 1 : 0]]);
  metrics.sampled('controller_queue_depth', 'Paas that wait, run or are due later.', [], () => [
    [{}, controller.queue?.depth ?? 0],
  ]);
  metrics.sampled('controller_standby', '1 while it changes nothing, for this reason.', ['reason'], () =>
    STANDBY_REASONS.map((reason) => [{ reason }, Number(controller.standby?.reason === reason)]),
  );
  metrics.sampled('controller_paas', 'Paas, by their Ready condition.', ['ready'], () =>
    tally('ready', ['True', 'False', 'Unknown'], groupBy(paas.store.values(), readinessOf)),
  );
  metrics.sampled('controller_namespaces', 'Managed namespaces: active, or why they are released.', ['state'], () =>
    tally('state', NAMESPACE_STATES, groupBy(namespaces.store.values(), stateOf)),
  );
}

function tally(label: string, values: string[], groups: Map<string | undefined, unknown[]>): Sample[] {
  return values.map((value) => [{ [label]: value }, groups.get(value)?.length ?? 0]);
}

function readinessOf({ status, generation }: StoredPaas): string {
  const ready = status.conditions?.find(({ type }) => type === 'Ready');
  return ready?.observedGeneration === generation ? ready.status : 'Unknown';
}

function stateOf({ marks }: StoredNamespace): string | undefined {
  return marks.stamp && marks.paas && (marks.release ?? 'active');
}
