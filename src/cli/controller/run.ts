import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Metrics } from '../../common/metrics.ts';
import { QuotaCache } from '../../controllers/quota/cache.ts';
import { Lender } from '../../controllers/quota/lender.ts';
import { exposeQuotaMetrics } from '../../controllers/quota/metrics.ts';
import { QuotaReconciler } from '../../controllers/quota/reconciler.ts';
import { TenantController } from '../../controllers/tenants/controller.ts';
import { exposeTenantMetrics } from '../../controllers/tenants/metrics.ts';
import { Client } from '../../kube/client.ts';
import { loadCredentials } from '../../kube/credentials.ts';
import { EventRecorder } from '../../kube/event-recorder.ts';
import { LeaderElection } from '../../kube/leader-election.ts';
import { QuotaHandler } from '../../webhook/quota.ts';
import { startServer } from '../../webhook/server.ts';
import { logger } from '../serve/log.ts';
import type { ServeOptions } from '../serve/run.ts';
import { readSettings } from '../settings-file.ts';

/** The Pod's grace period is 30 s. */
const DRAIN_MS = 10_000;

export interface ControllerOptions extends ServeOptions {
  leaseDuration: number;
}

export async function runController(options: ControllerOptions): Promise<void> {
  const settings = await readSettings(options.config);
  const metrics = new Metrics();
  const log = logger(options.logLevel, metrics);
  const credentials = loadCredentials(options);
  const client = new Client(credentials);
  const namespace = process.env.POD_NAMESPACE ?? 'paasgate-system';
  const events = new EventRecorder(client, log);
  const quotaCache = new QuotaCache(client, namespace, log);
  const quotas = new QuotaReconciler(quotaCache);
  const tenants = new TenantController({ client, events, log, metrics, settings, quotas });
  const identity = `${hostname()}_${randomUUID()}`;
  const candidacy = { namespace, name: 'paasgate-controller', identity, leaseSeconds: options.leaseDuration };
  const election = new LeaderElection(client, candidacy, log);
  exposeTenantMetrics(metrics, tenants);
  exposeQuotaMetrics(metrics, quotaCache);

  const stopped = new Promise<NodeJS.Signals>((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
  const server = await startServer(options, {
    webhooks: [new QuotaHandler(new Lender(quotaCache))],
    metrics,
    log,
    tenantOf: (name) => tenants.cache.inventory.namespace(name)?.holder ?? '',
    hasFacts: () => tenants.cache.isReady && quotaCache.isReady,
  });
  const { signal: forever } = new AbortController();
  void tenants.cache.run(forever);
  void quotaCache.run(forever);
  const resignation = new AbortController();
  const resigned = election.run(resignation.signal, (term) => tenants.lead(term));
  const { port, metricsPort } = server;
  log.info({ host: options.host, port, metricsPort, apiServer: credentials.server }, 'listening');

  const signal = await stopped;
  log.info({ signal }, 'stopping');
  resignation.abort();
  const delayMs = signal === 'SIGTERM' ? options.shutdownDelay * 1000 : 0;
  await Promise.race([Promise.all([resigned, server.close(delayMs)]), sleep(delayMs + DRAIN_MS)]);
  // Watches and timers would keep the process alive, and hold nothing that needs saving.
  process.exit(0);
}
