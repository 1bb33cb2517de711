import { setTimeout as sleep } from 'node:timers/promises';
import { Api } from '../../cluster/api.ts';
import { type ClusterChoice, loadCredentials } from '../../cluster/credentials.ts';
import { EventWriter } from '../../cluster/events.ts';
import { Cache } from '../../facts/cache.ts';
import { PAAS_KINDS, VOLUME_KINDS } from '../../facts/kinds.ts';
import { LiveReader } from '../../facts/live-reader.ts';
import { Metrics } from '../../server/metrics.ts';
import { type ServerOptions, startServer } from '../../server/server.ts';
import { readSettings } from '../../settings/settings.ts';
import { PaasWebhook } from '../../webhook/paas-webhook.ts';
import { PodWebhook } from '../../webhook/pod-webhook.ts';
import { Recorder } from '../../webhook/recorder.ts';
import { logger } from './log.ts';
import { exposeMetrics } from './metrics.ts';

/** The Pod's grace period is 30 s. */
const DRAIN_MS = 10_000;

export interface ServeOptions extends ServerOptions, ClusterChoice {
  config?: string;
  logLevel: string;
  shutdownDelay: number;
}

export async function runServe(options: ServeOptions): Promise<void> {
  const settings = await readSettings(options.config);
  const metrics = new Metrics();
  const log = logger(options.logLevel, metrics);
  const credentials = loadCredentials(options);
  const api = new Api(credentials);
  const kinds = [
    ...(settings.paas.mode === 'off' ? [] : PAAS_KINDS),
    ...(settings.fsGroup.mode === 'off' ? [] : VOLUME_KINDS),
  ];
  const cache = new Cache(api, kinds, log);
  const services = { api, cache, log, live: new LiveReader(api, cache), events: new EventWriter(api, log) };
  const recorder = new Recorder(settings.fsGroup, services);
  const webhooks = [new PaasWebhook(settings.paas, services), new PodWebhook(settings.fsGroup, services, recorder)];
  exposeMetrics(metrics, services, recorder);

  const stopped = stopSignal();
  const server = await startServer(options, { webhooks, metrics, log, hasFacts: () => cache.isReady });
  void cache.run(new AbortController().signal);
  const { port, metricsPort } = server;
  const modes = { paas: settings.paas.mode, fsGroup: settings.fsGroup.mode };
  log.info({ host: options.host, port, metricsPort, apiServer: credentials.server, modes }, 'listening');

  const signal = await stopped;
  log.info({ signal }, 'stopping');
  const delayMs = signal === 'SIGTERM' ? options.shutdownDelay * 1000 : 0;
  const drained = server.close(delayMs).then(() => recorder.drain());
  await Promise.race([drained, sleep(signal === 'SIGTERM' ? delayMs + DRAIN_MS : 0)]);
  // Watches and timers would keep the process alive, and hold nothing that needs saving.
  process.exit(0);
}

function stopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
}
