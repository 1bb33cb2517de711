import { setMaxListeners } from 'node:events';
import { messageOf } from '../../common/errors.ts';
import type { Metrics } from '../../common/metrics.ts';
import { pause } from '../../common/timing.ts';
import type { Client } from '../../kube/client.ts';
import { WorkQueue } from '../../kube/work-queue.ts';
import { Api, StaleError } from './api.ts';
import { TenantCache } from './cache.ts';
import { cachedCrds, confirmCrds } from './live.ts';
import { guardrailsOf } from './marks.ts';
import { type Counters, countersIn } from './metrics.ts';
import { type ReconcilerParts, TenantReconciler } from './reconciler.ts';
import { type Standby, standbyOf } from './standby.ts';

/** How many Paas are reconciled at a time. */
const WORKERS = 8;
const STANDBY_POLL_MS = 100;
/** Usage changes with every Pod, and reaches the status this often at most. */
const USAGE_MS = 1000;

interface ControllerParts extends ReconcilerParts {
  client: Client;
  metrics: Metrics;
}

/** Follows the cluster on every replica, and on the leader reconciles each Paas that a change concerns. */
export class TenantController {
  readonly cache: TenantCache;
  /** Undefined unless this replica leads. */
  queue: WorkQueue | undefined;
  private readonly counters: Counters;
  private readonly changedUsage = new Set<string>();
  /** A PaasConfig has gone. If its CRD took it along, the roles must not fall back to the defaults. */
  private hasLostConfig = false;

  constructor(private readonly parts: ControllerParts) {
    this.counters = countersIn(parts.metrics);
    this.cache = new TenantCache(parts.client, guardrailsOf(parts.settings.namespaces), parts.log);
    this.cache.paasConfigs.store.subscribe(({ type }) => (this.hasLostConfig ||= type === 'deleted'));
    this.cache.subscribe((paas) => this.queue?.add(paas));
    parts.quotas.onChange = (paas, cause) => (cause === 'drift' ? this.queue : this.changedUsage)?.add(paas);
  }

  get standby(): Standby | undefined {
    return standbyOf(this.cache, this.parts.quotas.cache);
  }

  /** Reconciles until `term` aborts, which also ends the calls that are under way. */
  async lead(term: AbortSignal): Promise<void> {
    setMaxListeners(0, term);
    const queue = (this.queue = this.queueFor(term));
    const usage = setInterval(() => {
      for (const paas of this.changedUsage) queue.add(paas);
      this.changedUsage.clear();
    }, USAGE_MS);
    // It starts unlike any real value, so that the first look at a ready cache counts as a change.
    let lastCause: string | undefined = '';
    while (!term.aborted) {
      await pause(STANDBY_POLL_MS, term);
      const { cause } = this.standby ?? {};
      if (cause === lastCause || !this.cache.isReady) continue;
      lastCause = cause;
      if (cause) {
        this.parts.log.warn({ cause }, 'standing by, and changing nothing');
        continue;
      }
      const tenants = this.cache.tenants();
      this.parts.log.info({ paas: tenants.size }, 'reconciling');
      for (const paas of tenants) queue.add(paas);
      queue.start();
    }
    clearInterval(usage);
    this.queue = undefined;
    await queue.stop();
  }

  private queueFor(term: AbortSignal): WorkQueue {
    const { cache, counters } = this;
    const { client, log } = this.parts;
    const api = new Api(client, term, counters.wrote);
    const reconciler = new TenantReconciler(api, cache, this.parts);
    const queue: WorkQueue = new WorkQueue({
      workers: WORKERS,
      reconcile: async (paas) => {
        if (this.hasLostConfig) {
          await confirmCrds(api, cache, cachedCrds(cache));
          this.hasLostConfig = false;
        }
        while (this.standby && !term.aborted) await pause(STANDBY_POLL_MS, term);
        if (term.aborted) return;
        const startedAt = performance.now();
        const count = (result: 'ok' | 'stale' | 'failed'): void =>
          counters.reconciled(result, (performance.now() - startedAt) / 1000);
        const { againInMs } = await reconciler.reconcile(paas).catch((error: unknown) => {
          count(error instanceof StaleError ? 'stale' : 'failed');
          throw error;
        });
        count('ok');
        if (againInMs) queue.addAfter(paas, againInMs);
      },
      onFailure: (paas, error) => {
        const level = error instanceof StaleError || term.aborted ? 'debug' : 'warn';
        log[level]({ paas, cause: messageOf(error) }, 'cannot reconcile; will try again');
      },
    });
    return queue;
  }
}
