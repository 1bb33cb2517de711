// The path of one request, from top to bottom: wait for room, read the review, get a Decision, respond.
import type { IncomingMessage } from 'node:http';
import type { Logger } from 'pino';
import { UnavailableError } from '../common/errors.ts';
import type { Metrics } from '../common/metrics.ts';
import { msUntil, nextTurn } from '../common/timing.ts';
import { ShapeError, validate } from '../common/validate.ts';
import { bufferedBody, declaredSize, parseJson, readBody, Refusal } from './body.ts';
import { allowed, type Decision } from './decision.ts';
import type { Handler } from './handler.ts';
import { InFlightLimiter } from './in-flight.ts';
import { respond } from './response.ts';
import { ReviewLog } from './review-log.ts';
import { type AdmissionRequest, type AdmissionReview, isReview } from './review.schema.ts';

/** The share of the webhook's timeout that a request may use. The rest is for the way here and back. */
const USABLE_SHARE = 0.8;
/** The share of the webhook's timeout within which the body must arrive. */
const UPLOAD_SHARE = 0.5;

export interface AdmissionParts {
  webhooks: readonly Handler[];
  metrics: Metrics;
  log: Logger;
  /** Whose share of memory a review in this namespace uses while it waits. */
  tenantOf: (namespace: string) => string;
}

/** Answers every well-formed AdmissionReview in time, whatever its handler does. */
export class Admission {
  private readonly limiter = new InFlightLimiter();
  private readonly reviews: ReviewLog;

  constructor(private readonly parts: AdmissionParts) {
    const resources = parts.webhooks.flatMap(({ resources }) => resources);
    this.reviews = new ReviewLog(resources, parts.metrics, parts.log);
  }

  /** Throws a Refusal for a body that breaks a limit, and an InputError for one that is malformed. */
  async answer(route: Handler['route'], message: IncomingMessage, timeoutMs: number): Promise<object> {
    const arrivedAt = performance.now();
    const [uploadDeadline, deadline] = [arrivedAt + timeoutMs * UPLOAD_SHARE, arrivedAt + timeoutMs * USABLE_SHARE];
    const bytes = declaredSize(message);
    const seat = this.limiter.seatFor(bytes);
    try {
      if (seat) await until(uploadDeadline, seat.granted, tooBusy);
      const review = await receive(message, uploadDeadline);
      const { request } = review;
      const { group, resource } = request.resource;
      const startedAt = performance.now();
      const handler = this.parts.webhooks.find(
        (one) => one.route === route && one.group === group && one.resources.includes(resource),
      );
      const decision = handler ? await this.decide(handler, request, bytes, deadline) : allowed('ignored');
      this.reviews.decided(handler ? resource : 'other', request, decision, (performance.now() - startedAt) / 1000);
      return respond(review, decision);
    } finally {
      seat?.release();
    }
  }

  private async decide(handler: Handler, request: AdmissionRequest, bytes: number, due: number): Promise<Decision> {
    // Each cluster-scoped resource counts as a tenant of its own.
    const tenant = request.namespace ? this.parts.tenantOf(request.namespace) : `/${request.resource.resource}`;
    // A review over its tenant's share gets no time to wait, but the cache can still answer it.
    const deadline = this.limiter.mayWait(tenant, bytes) ? due : 0;
    try {
      const answer = handler.review(request, deadline);
      if (!(answer instanceof Promise)) return answer;
      this.limiter.holdUntil(answer, tenant, bytes);
      return await until(deadline, answer, () => new UnavailableError('the API server did not answer in time'));
    } catch (error) {
      if (error instanceof ShapeError) throw error;
      this.reviews.failed(request, error);
      const isBug = !(error instanceof UnavailableError);
      const cause = isBug ? `it met an internal error, logged for request ${request.uid}` : error.message;
      return handler.fallback(request, cause);
    }
  }
}

/** Apart from `answer`, so that a review which waits does not keep its body too. */
async function receive(message: IncomingMessage, deadline: number): Promise<AdmissionReview> {
  // After one turn of the event loop nearly every body is in, and needs neither a stream nor a timer.
  await nextTurn();
  const body = bufferedBody(message) ?? (await until(deadline, readBody(message), tooSlow));
  return validate(isReview, parseJson(body));
}

const tooBusy = (): Error => new Refusal(503, 'too many large requests are under way; try again');
const tooSlow = (): Error => new Refusal(408, 'the body did not arrive within half of the timeout');

function until<Result>(deadline: number, work: Promise<Result>, tooLate: () => Error): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(tooLate()), msUntil(deadline)).unref();
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
