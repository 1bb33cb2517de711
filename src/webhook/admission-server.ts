import type { Server } from 'node:https';
import Fastify, { type FastifyError, type FastifyInstance, type FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import type { Decision } from './decision.ts';
import { respond } from './response.ts';
import { isReview } from './review.schema.ts';
import { InputError } from '../common/errors.ts';
import { validate } from '../common/validate.ts';
import { BODY_LIMIT_MIB, parseBody } from './body.ts';
import type { TlsMaterial } from './certificates.ts';
import { WITHOUT_COMPILERS } from './fastify.ts';
import { type InFlightLimiter, SMALL_BODY_BYTES } from './in-flight.ts';
import type { Metrics } from './metrics.ts';
import { Refusal } from './refusal.ts';
import type { Reviewer } from './reviewer.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** When the answer is due, on the clock of `performance.now()`. */
    deadline: number;
    /** Set if the review has to wait. */
    answer?: Promise<object>;
    uploadTimer?: NodeJS.Timeout;
  }
}

/** The API server keeps an idle connection for 90 s, and never retries a POST that meets a closed one. */
const KEEP_ALIVE_MS = 120_000;
/** The API server's own default and maximum for a webhook's timeout. */
const DEFAULT_TIMEOUT_S = 10;
const MAX_TIMEOUT_S = 30;
/** The share of that timeout that a request may use. The rest is for the way here and back. */
const USABLE_SHARE = 0.8;
/** The share within which its body must be in. */
const UPLOAD_SHARE = 0.5;
/** An API server has 600 requests under way by default. A connection with a small body takes up to 160 KiB. */
const MAX_CONNECTIONS = 1000;
const HANDSHAKE_MS = 10_000;

export interface AdmissionServerParts {
  tls: TlsMaterial;
  reviewer: Reviewer;
  limiter: InFlightLimiter;
  metrics: Metrics;
  log: Logger;
  /** While true, each answer tells the caller to take its next request elsewhere. */
  isLeaving(): boolean;
}

export function admissionServer(parts: AdmissionServerParts): FastifyInstance<Server> {
  const { tls, reviewer, limiter, metrics, log } = parts;
  const app = Fastify({
    ...WITHOUT_COMPILERS,
    // The API server also keeps connections that it has not used yet, and the wait for headers covers those.
    https: { ...tls, requestCert: tls.ca !== undefined, handshakeTimeout: HANDSHAKE_MS, headersTimeout: KEEP_ALIVE_MS },
    bodyLimit: BODY_LIMIT_MIB * 2 ** 20,
    keepAliveTimeout: KEEP_ALIVE_MS,
    // A request that arrives while the server closes still gets its verdict.
    return503OnClosing: false,
  });
  app.server.maxConnections = MAX_CONNECTIONS;
  app.server.on('tlsClientError', (error: NodeJS.ErrnoException, socket) => {
    metrics.handshakeFailures.inc();
    // Node hangs up on a certificate from another CA, and keeps the reason on the socket.
    const cause = (socket.authorizationError as unknown) ?? error.code;
    log.warn({ cause }, 'a TLS handshake failed');
  });

  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'string' }, (_request, body, done) => {
    let parsed: unknown;
    try {
      parsed = parseBody(body as string);
    } catch (error) {
      done(error as Error);
      return;
    }
    done(null, parsed);
  });

  app.decorateRequest('deadline', 0).decorateRequest('answer').decorateRequest('uploadTimer');
  app.addHook<{ Querystring: { timeout?: string } }>('onRequest', (request, reply, done) => {
    const timeoutMs = timeoutMsOf(request.query.timeout);
    request.deadline = performance.now() + timeoutMs * USABLE_SHARE;
    const allowedMs = timeoutMs * UPLOAD_SHARE;
    const bytes = sizeOf(request);
    // Fastify refuses a declared size over the limit without reading.
    let isQueued = bytes > SMALL_BODY_BYTES && bytes <= BODY_LIMIT_MIB * 2 ** 20;
    request.uploadTimer = setTimeout(() => {
      if (reply.sent) return;
      const refusal = isQueued
        ? new Refusal(503, 'too many large requests are under way; try again')
        : new Refusal(408, `the body did not arrive within ${allowedMs} ms`);
      reply.header('connection', 'close').send(refusal);
    }, allowedMs);
    if (!isQueued) {
      done();
      return;
    }
    const release = limiter.admitLarge(bytes, () => {
      isQueued = false;
      done();
    });
    const { socket } = request;
    const leave = (): void => {
      socket.off('close', leave);
      reply.raw.off('close', leave);
      // A review holds its body to the end, even if the caller has hung up.
      void Promise.allSettled([request.answer]).then(release);
    };
    socket.on('close', leave);
    reply.raw.on('close', leave);
  });

  for (const route of ['/validate', '/mutate'] as const) {
    app.post(route, (request, reply) => {
      clearTimeout(request.uploadTimer);
      const review = validate(isReview, request.body);
      request.body = undefined;
      const send = (decision: Decision): object => {
        if (parts.isLeaving()) reply.header('connection', 'close');
        return respond(review, decision);
      };
      const decision = reviewer.review(route, review.request, request.deadline, sizeOf(request));
      if (!(decision instanceof Promise)) return send(decision);
      return (request.answer = decision.then(send));
    });
  }

  app.setErrorHandler((error: FastifyError, _request, reply) => {
    const code = error instanceof InputError ? 400 : (error.statusCode ?? 500);
    const message = explain(error, code);
    metrics.refusals.inc({ code });
    log.warn({ code, cause: error.message }, 'refused a request');
    // The API server shows its client the message of a Status, and of nothing else.
    return reply.code(code).send({ apiVersion: 'v1', kind: 'Status', status: 'Failure', code, message });
  });
  return app;
}

function sizeOf({ headers }: FastifyRequest): number {
  return Number(headers['content-length'] ?? BODY_LIMIT_MIB * 2 ** 20);
}

function explain(error: Error, code: number): string {
  const { message } = error;
  if (error instanceof Refusal) return message;
  if (code === 400) return `not an AdmissionReview that paasgate can read: ${message}`;
  if (code === 413) return `the body is larger than the limit of ${BODY_LIMIT_MIB} MiB`;
  if (code === 415) return 'the Content-Type must be application/json';
  return code < 500 ? message : 'internal error';
}

/** The API server writes it as whole seconds: `10s`. */
function timeoutMsOf(parameter = ''): number {
  const seconds = parseInt(parameter, 10);
  return 1000 * (seconds > 0 ? Math.min(seconds, MAX_TIMEOUT_S) : DEFAULT_TIMEOUT_S);
}
