import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '../../kube/client.ts';
import { type ClusterChoice, loadCredentials } from '../../kube/credentials.ts';
import { EventRecorder } from '../../kube/event-recorder.ts';
import { Reservations } from '../../kube/reservations.ts';
import { Cache } from '../../cache/cache.ts';
import { PAAS_KINDS, POD_KINDS, VOLUME_KINDS } from '../../cache/kinds.ts';
import { LiveReader } from '../../cache/live-reader.ts';
import { Metrics } from '../../common/metrics.ts';
import { warnOnly } from '../../policy/settings.ts';
import { type ServerOptions, startServer } from '../../webhook/server.ts';
import { readSettings } from '../settings-file.ts';
import { PaasHandler } from '../../webhook/paas.ts';
import { PodHandler } from '../../webhook/pod.ts';
import { WorkloadHandler } from '../../webhook/workload.ts';
import { keepHoldLifted } from '../../controllers/claims/lift-hold.ts';
import { ClaimReconciler } from '../../controllers/claims/reconciler.ts';
import { openImageUsers } from './images.ts';
import { logger } from './log.ts';
import { exposeMetrics } from './metrics.ts';

/** The Pod's grace period is 30 s. */
const DRAIN_MS = 10_000;

export interface ServeOptions extends ServerOptions, ClusterChoice {
  config?: string;
  warn?: boolean;
  logLevel: string;
  shutdownDelay: number;
}

export async function runServe(options: ServeOptions): Promise<void> {
  const configured = await readSettings(options.config);
  const settings = options.warn ? warnOnly(configured) : configured;
  const metrics = new Metrics();
  const log = logger(options.logLevel, metrics);
  const credentials = loadCredentials(options);
  const client = new Client(credentials);
  const jobs = [
    ...(settings.paas.mode === 'off' ? [] : [PAAS_KINDS]),
    ...(settings.fsGroup.mode === 'off' ? [] : [[...VOLUME_KINDS, ...POD_KINDS]]),
  ];
  const cache = new Cache(client, jobs.flat(), log);
  const reservations = new Reservations(client, process.env.POD_NAMESPACE ?? 'paasgate-system', log);
  const services = {
    client,
    cache,
    log,
    reservations,
    live: new LiveReader(client, cache),
    events: new EventRecorder(client, log),
  };
  const reconciler = new ClaimReconciler(client, cache.inventory, log);
  const images = await openImageUsers(settings.fsGroup, metrics, log);
  const webhooks = [
    new PaasHandler(settings.paas, services),
    new PodHandler(settings.fsGroup, services, images),
    new WorkloadHandler('apps', settings.fsGroup, services, images),
    new WorkloadHandler('batch', settings.fsGroup, services, images),
  ];
  exposeMetrics(metrics, services, reconciler);

  const stopped = stopSignal();
  const tenantOf = (namespace: string): string => cache.tenantOf(namespace);
  const server = await startServer(options, {
    webhooks,
    metrics,
    log,
    tenantOf,
    hasFacts: () => cache.isReadyFor(jobs),
  });
  const { signal: forever } = new AbortController();
  if (settings.fsGroup.mode === 'enforce') reconciler.start();
  else void keepHoldLifted(client, log, forever);
  void cache.run(forever);
  void reservations.sweep(forever);
  const { port, metricsPort } = server;
  const modes = { paas: settings.paas.mode, fsGroup: settings.fsGroup.mode };
  log.info({ host: options.host, port, metricsPort, apiServer: credentials.server, modes }, 'listening');

  const signal = await stopped;
  log.info({ signal }, 'stopping');
  const delayMs = signal === 'SIGTERM' ? options.shutdownDelay * 1000 : 0;
  const drained = server.close(delayMs).then(() => reconciler.queue.stop());
  await Promise.race([drained, sleep(signal === 'SIGTERM' ? delayMs + DRAIN_MS : 0)]);
  // Watches and timers would keep the process alive, and hold nothing that needs saving.
  process.exit(0);
}

function stopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
}
