import { setTimeout as sleep } from 'node:timers/promises';
import { Metrics } from '../../common/metrics.ts';
import { Client } from '../../kube/client.ts';
import { type ClusterChoice, loadCredentials } from '../../kube/credentials.ts';
import { EventRecorder } from '../../kube/event-recorder.ts';
import { type ServerOptions, type ServerParts, startServer } from '../../webhook/server.ts';
import { logger } from './log.ts';

/** How long work that is under way may take after each signal. The Pod's grace period is 30 s. */
const DRAIN_MS = { SIGTERM: 10_000, SIGINT: 3000 };

export interface ManagerOptions extends ServerOptions, ClusterChoice {
  config?: string;
  logLevel: string;
  shutdownDelay: number;
}

interface Work extends Omit<ServerParts, 'metrics' | 'log'> {
  /** For the log. */
  modes?: object;
  /** Starts the background work, and returns the function that stops it. `closed` resolves after the last review. */
  start(forever: AbortSignal): (closed: Promise<void>) => Promise<unknown>;
}

/** What `serve` and `controller` share: their parts, their start and their end. */
export class Manager {
  readonly namespace = process.env.POD_NAMESPACE ?? 'paasgate-system';
  readonly metrics = new Metrics();
  readonly log;
  readonly client;
  readonly events;
  private readonly credentials;

  constructor(private readonly options: ManagerOptions) {
    this.log = logger(options.logLevel, this.metrics);
    this.credentials = loadCredentials(options);
    this.client = new Client(this.credentials);
    this.events = new EventRecorder(this.client, this.log);
  }

  async run({ modes, ...work }: Work): Promise<never> {
    const { options, metrics, log } = this;
    const stopped = new Promise<keyof typeof DRAIN_MS>((done) => process.once('SIGTERM', done).once('SIGINT', done));
    const server = await startServer(options, { ...work, metrics, log });
    const stop = work.start(new AbortController().signal);
    const { port, metricsPort } = server;
    log.info({ host: options.host, port, metricsPort, apiServer: this.credentials.server, modes }, 'listening');

    const signal = await stopped;
    log.info({ signal }, 'stopping');
    const delayMs = signal === 'SIGTERM' ? options.shutdownDelay * 1000 : 0;
    await Promise.race([stop(server.close(delayMs)), sleep(delayMs + DRAIN_MS[signal])]);
    // Watches and timers would keep the process alive, and hold nothing that needs saving.
    process.exit(0);
  }
}
