import type { Server } from 'node:https';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { respond } from '../admission/response.ts';
import { isReview } from '../admission/review.schema.ts';
import { InputError } from '../common/errors.ts';
import { validate } from '../common/validate.ts';
import type { TlsMaterial } from './certificates.ts';
import type { Metrics } from './metrics.ts';
import type { Reviewer } from './reviewer.ts';

/** An update carries two objects of up to 3 MiB each. */
const BODY_LIMIT_MIB = 7;
/** The API server keeps an idle connection for 90 s, and never retries a POST that meets a closed one. */
const KEEP_ALIVE_MS = 120_000;
/** The API server's own default and maximum for a webhook's timeout. */
const DEFAULT_TIMEOUT_S = 10;
const MAX_TIMEOUT_S = 30;

export interface AdmissionServerParts {
  tls: TlsMaterial;
  reviewer: Reviewer;
  metrics: Metrics;
  log: Logger;
  /** While true, each answer tells the caller to take its next request elsewhere. */
  isLeaving(): boolean;
}

export function admissionServer(parts: AdmissionServerParts): FastifyInstance<Server> {
  const { tls, reviewer, metrics, log } = parts;
  const app = Fastify({
    https: { ...tls, requestCert: tls.ca !== undefined },
    bodyLimit: BODY_LIMIT_MIB * 2 ** 20,
    keepAliveTimeout: KEEP_ALIVE_MS,
    // A request that arrives while the server closes still gets its verdict.
    return503OnClosing: false,
  });

  // Fastify's own parser refuses keys such as __proto__, which are fine in a map of labels. JSON.parse makes them own keys.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, body, done) => {
    let parsed: unknown;
    try {
      parsed = JSON.parse(body.toString());
    } catch {
      done(new InputError('the body is not valid JSON'));
      return;
    }
    done(null, parsed);
  });

  for (const route of ['/validate', '/mutate'] as const) {
    app.post<{ Querystring: { timeout?: string } }>(route, (request, reply) => {
      const review = validate(isReview, request.body);
      const send = (decision: Parameters<typeof respond>[1]): object => {
        if (parts.isLeaving()) reply.header('connection', 'close');
        return respond(review, decision);
      };
      const decision = reviewer.review(route, review.request, timeoutMsOf(request.query.timeout));
      return decision instanceof Promise ? decision.then(send) : send(decision);
    });
  }

  app.setErrorHandler((error: FastifyError, _request, reply) => {
    const code = error instanceof InputError ? 400 : (error.statusCode ?? 500);
    const message = explain(error, code);
    metrics.refusals.inc({ code });
    log.warn({ code, cause: error.message }, 'refused a request');
    return reply.code(code).send({ code, message });
  });
  return app;
}

function explain({ message }: Error, code: number): string {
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
