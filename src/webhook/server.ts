import { lookup } from 'node:dns/promises';
import type { Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { InputError } from '../common/errors.ts';
import type { Metrics } from '../common/metrics.ts';
import { causeOf } from '../common/read-text.ts';
import { nextTurn } from '../common/timing.ts';
import { Admission, type AdmissionParts } from './admission.ts';
import { Refusal } from './body.ts';
import { expiryOf, followTls, readTls, type TlsFiles, type TlsMaterial } from './certificates.ts';
import { ConnectionLimiter } from './connections.ts';
import { type PathCheck, readPathSecrets } from './path-secrets.ts';

/** The API server keeps an idle connection for 90 s, and never retries a POST that meets a closed one. */
const KEEP_ALIVE_MS = 120_000;
/** The API server's own default and maximum for a webhook's timeout. */
const DEFAULT_TIMEOUT_S = 10;
const MAX_TIMEOUT_S = 30;
const HANDSHAKE_MS = 10_000;
const NO_SUCH_PATH = 'no webhook has this path';

interface Call {
  Params: { secret?: string };
  Querystring: { timeout?: string };
}

/** No route has a schema. Without this option Fastify loads its schema compilers all the same. */
const schemaController = { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } };

function noSchemas(): never {
  throw new Error('no route has a schema');
}

export interface ServerOptions extends TlsFiles {
  pathSecretsDir?: string;
  host: string;
  port: number;
  metricsPort: number;
}

export interface ServerParts extends AdmissionParts {
  /** Whether the first lists are in. */
  hasFacts(): boolean;
}

export interface RunningServer {
  port: number;
  metricsPort: number;
  /** Turns unready, keeps answering for the delay while endpoints catch up, then finishes what is under way. */
  close(delayMs: number): Promise<void>;
}

/** Serves the handlers over HTTPS, and the probes and metrics over plain HTTP. */
export async function startServer(options: ServerOptions, parts: ServerParts): Promise<RunningServer> {
  const { metrics, log } = parts;
  let tls = await readTls(options);
  let isLeaving = false;
  const webhook = webhookServer(tls, await readPathSecrets(options.pathSecretsDir), parts, () => isLeaving);
  const status = statusServer(metrics, () => {
    if (isLeaving) return 'shutting down';
    return parts.hasFacts() ? undefined : 'waiting for the first lists from the API server';
  });
  followTls(options, tls, log, (next) => webhook.server.setSecureContext((tls = next)));
  metrics.sampled('certificate_expiry_timestamp_seconds', 'When the certificate in use expires.', [], () => [
    [{}, expiryOf(tls).getTime() / 1000],
  ]);

  async function close(delayMs: number): Promise<void> {
    isLeaving = true;
    await sleep(delayMs);
    await webhook.close();
    await status.close();
  }
  try {
    const port = await listen(webhook, options.host, options.port, '--port');
    return { port, metricsPort: await listen(status, options.host, options.metricsPort, '--metrics-port'), close };
  } catch (error) {
    await close(0);
    throw error;
  }
}

function webhookServer(
  tls: TlsMaterial,
  opens: PathCheck,
  parts: ServerParts,
  isLeaving: () => boolean,
): FastifyInstance<Server> {
  const { metrics, log } = parts;
  const app = Fastify({
    schemaController,
    // The API server also keeps connections that it has not used yet, and the wait for headers covers those.
    https: { ...tls, requestCert: tls.ca !== undefined, handshakeTimeout: HANDSHAKE_MS, headersTimeout: KEEP_ALIVE_MS },
    keepAliveTimeout: KEEP_ALIVE_MS,
    // A request that arrives while the server closes still gets its verdict.
    return503OnClosing: false,
  });
  const connections = new ConnectionLimiter(app.server);
  const handshakeFailures = metrics.counter(
    'handshake_failures_total',
    'Connections that ended before TLS was set up.',
  );
  app.server.on('tlsClientError', (error: NodeJS.ErrnoException, socket) => {
    handshakeFailures.inc();
    // Node hangs up on a certificate from another CA, and keeps the reason on the socket.
    log.warn({ cause: (socket.authorizationError as unknown) ?? error.code }, 'a TLS handshake failed');
  });

  // The body stays unread here, since Admission reads it only when there is room for it.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', (_request, _body, done) => done(null));
  const admission = new Admission(parts);
  for (const route of ['/validate', '/mutate'] as const) {
    app.post<Call>(`${route}/:secret?`, async ({ raw, params, query }, reply) => {
      if (!opens(route, params.secret)) throw new Refusal(404, NO_SUCH_PATH);
      connections.keep(raw.socket);
      const response = await admission.answer(route, raw, timeoutMsOf(query.timeout));
      // Answers that leave together wake the caller once, which costs more than a verdict does.
      await nextTurn();
      if (isLeaving()) reply.header('connection', 'close');
      return response;
    });
  }
  // Fastify's own answer would quote the path.
  app.setNotFoundHandler(() => Promise.reject(new Refusal(404, NO_SUCH_PATH)));

  const refusals = metrics.counter('refused_requests_total', 'Requests refused with an HTTP error.', 'code');
  app.setErrorHandler((error: FastifyError, { raw }, reply) => {
    const code = error instanceof InputError ? 400 : (error.statusCode ?? 500);
    refusals.inc({ code });
    log.warn({ code, cause: error.message }, 'refused a request');
    // Node would read the rest of a refused body, however long, to keep the connection.
    if (!raw.complete) reply.header('connection', 'close');
    // The API server shows its client the message of a Status, and of nothing else.
    const message = explain(error, code);
    return reply.code(code).send({ apiVersion: 'v1', kind: 'Status', status: 'Failure', code, message });
  });
  return app;
}

/** The API server writes the timeout as whole seconds: `10s`. */
function timeoutMsOf(parameter = ''): number {
  const seconds = parseInt(parameter, 10);
  return 1000 * (seconds > 0 ? Math.min(seconds, MAX_TIMEOUT_S) : DEFAULT_TIMEOUT_S);
}

function explain(error: Error, code: number): string {
  if (code === 400) return `not an AdmissionReview that paasgate can read: ${error.message}`;
  if (code === 415) return 'the Content-Type must be application/json';
  return code < 500 || error instanceof Refusal ? error.message : 'internal error';
}

/** `whyNotReady` returns undefined when requests should come here. */
function statusServer({ registry }: Metrics, whyNotReady: () => string | undefined): FastifyInstance {
  return Fastify({ schemaController, forceCloseConnections: true, requestTimeout: 10_000 })
    .get('/healthz', () => 'ok')
    .get('/readyz', (_request, reply) => {
      const cause = whyNotReady();
      return reply.code(cause ? 503 : 200).send(cause ?? 'ok');
    })
    .get('/metrics', async (_request, reply) => reply.type(registry.contentType).send(await registry.metrics()));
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
