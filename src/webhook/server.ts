import { lookup } from 'node:dns/promises';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import type { Handler } from './handler.ts';
import { causeOf } from '../common/read-text.ts';
import { admissionServer } from './admission-server.ts';
import { expiryOf, followTls, readTls, type TlsFiles } from './certificates.ts';
import { InFlightLimiter } from './in-flight.ts';
import type { Metrics } from './metrics.ts';
import { Reviewer } from './reviewer.ts';
import { statusServer } from './status-server.ts';

export interface ServerOptions extends TlsFiles {
  host: string;
  port: number;
  metricsPort: number;
}

export interface ServerParts {
  webhooks: readonly Handler[];
  metrics: Metrics;
  log: Logger;
  tenantOf: (namespace: string) => string;
  /** The first lists are in. */
  hasFacts(): boolean;
}

export interface RunningServer {
  port: number;
  metricsPort: number;
  /** Turns unready, keeps answering for the delay while endpoints catch up, then finishes what is under way. */
  close(delayMs: number): Promise<void>;
}

export async function startServer(options: ServerOptions, parts: ServerParts): Promise<RunningServer> {
  const { webhooks, metrics, log } = parts;
  let tls = await readTls(options);
  let isLeaving = false;
  const limiter = new InFlightLimiter();
  const reviewer = new Reviewer(webhooks, metrics, log, limiter, parts.tenantOf);
  const admission = admissionServer({ tls, reviewer, limiter, metrics, log, isLeaving: () => isLeaving });
  const status = statusServer(metrics, () => {
    if (isLeaving) return 'shutting down';
    return parts.hasFacts() ? undefined : 'waiting for the first lists from the API server';
  });
  followTls(options, tls, log, (next) => {
    admission.server.setSecureContext((tls = next));
  });
  metrics.sampled('certificate_expiry_timestamp_seconds', 'When the certificate in use expires.', [], () => [
    [{}, expiryOf(tls).getTime() / 1000],
  ]);

  const port = await listen(admission, options.host, options.port, '--port');
  const metricsPort = await listen(status, options.host, options.metricsPort, '--metrics-port').catch(
    async (error: unknown) => {
      await admission.close();
      throw error;
    },
  );
  return {
    port,
    metricsPort,
    async close(delayMs) {
      isLeaving = true;
      await sleep(delayMs);
      await admission.close();
      await status.close();
    },
  };
}

async function listen(
  app: Pick<FastifyInstance, 'listen' | 'server'>,
  host: string,
  port: number,
  flag: string,
): Promise<number> {
  try {
    // For `localhost` Fastify would start a second server, which a new certificate never reaches.
    await app.listen({ host: (await lookup(host)).address, port });
  } catch (error) {
    throw new Error(`cannot listen on ${host}:${port}: ${causeOf(error)}; check --host and ${flag}`, { cause: error });
  }
  return (app.server.address() as AddressInfo).port;
}
