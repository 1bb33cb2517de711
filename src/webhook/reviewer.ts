import type { Logger } from 'pino';
import { rulesOf } from '../policy/finding.ts';
import { allowed, type Decision, findingsIn } from './decision.ts';
import type { AdmissionRequest } from './review.schema.ts';
import type { Handler } from './handler.ts';
import { messageOf, UnavailableError } from '../common/errors.ts';
import { msUntil } from '../common/timing.ts';
import { ShapeError } from '../common/validate.ts';
import type { InFlightLimiter } from './in-flight.ts';
import type { Metrics } from './metrics.ts';

const MAX_LOGGED_LENGTH = 256;

/** Gets a Decision for every request, in time, whatever its webhook does; and logs and counts it. */
export class Reviewer {
  constructor(
    private readonly webhooks: readonly Handler[],
    private readonly metrics: Metrics,
    private readonly log: Logger,
    private readonly limiter: InFlightLimiter,
    private readonly tenantOf: (namespace: string) => string,
  ) {
    // Prometheus sees no increase in a counter that appears with its first count.
    for (const resource of webhooks.flatMap(({ resources }) => resources)) {
      for (const cause of ['unavailable', 'bug']) metrics.failures.inc({ resource, cause }, 0);
    }
  }

  /** Throws only a ShapeError, for an object that is malformed. */
  review(
    route: Handler['route'],
    request: AdmissionRequest,
    deadline: number,
    bodyBytes: number,
  ): Decision | Promise<Decision> {
    const startedAt = performance.now();
    const { group, resource } = request.resource;
    const webhook = this.webhooks.find((w) => w.route === route && w.group === group && w.resources.includes(resource));
    if (!webhook) {
      this.metrics.countReview('other', allowed('ignored'), 0);
      return allowed('ignored');
    }
    const tenant = request.namespace ? this.tenantOf(request.namespace) : `/${resource}`;
    // A review that may not wait can still be answered from the cache.
    const patience = this.limiter.mayWait(tenant, bodyBytes) ? deadline : startedAt;
    let answer: Decision | Promise<Decision>;
    try {
      answer = webhook.review(request, patience);
    } catch (error) {
      if (error instanceof ShapeError) throw error;
      answer = this.fallBack(webhook, request, error);
    }
    if (!(answer instanceof Promise)) return this.report(request, answer, startedAt);
    if (patience === deadline) this.limiter.holdUntil(answer, tenant, bodyBytes);
    return within(msUntil(deadline), answer)
      .catch((error: unknown) => this.fallBack(webhook, request, error))
      .then((decision) => this.report(request, decision, startedAt));
  }

  private fallBack(webhook: Handler, request: AdmissionRequest, error: unknown): Decision {
    const { uid, namespace } = request;
    const { resource } = request.resource;
    if (error instanceof UnavailableError) {
      this.metrics.failures.inc({ resource, cause: 'unavailable' });
      this.log.warn({ uid, resource, namespace, cause: messageOf(error.cause ?? error) }, 'the facts could not be had');
      return webhook.fallback(request, error.message);
    }
    this.metrics.failures.inc({ resource, cause: 'bug' });
    this.log.error({ uid, resource, namespace, stack: (error as Error | undefined)?.stack }, 'a policy failed');
    return webhook.fallback(request, `it met an internal error, logged for request ${uid}`);
  }

  /** The log gets names and rule ids, never an object's body. */
  private report(request: AdmissionRequest, decision: Decision, startedAt: number): Decision {
    const { resource } = request.resource;
    this.metrics.countReview(resource, decision, (performance.now() - startedAt) / 1000);
    const findings = findingsIn(decision);
    const level = findings.length > 0 ? 'info' : 'debug';
    if (!this.log.isLevelEnabled(level)) return decision;
    const { uid, operation, namespace, dryRun, userInfo } = request;
    const name = nameIn(request)?.slice(0, MAX_LOGGED_LENGTH);
    const user = userInfo?.username?.slice(0, MAX_LOGGED_LENGTH);
    const detail = findings.flatMap(({ confidential }) => confidential ?? []).slice(0, 10);
    this.log[level](
      { uid, resource, operation, namespace, name, user, dryRun, rules: rulesOf(findings), detail },
      decision.outcome,
    );
    return decision;
  }
}

function nameIn({ object, oldObject }: AdmissionRequest): string | undefined {
  const { metadata } = (object ?? oldObject ?? {}) as { metadata?: { name?: unknown; generateName?: unknown } | null };
  const name = metadata?.name ?? metadata?.generateName;
  return typeof name === 'string' ? name : undefined;
}

async function within(ms: number, answer: Promise<Decision>): Promise<Decision> {
  let timer;
  const late = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => {
      reject(new UnavailableError('the API server did not answer in time'));
    }, ms);
  });
  try {
    return await Promise.race([answer, late]);
  } finally {
    clearTimeout(timer);
  }
}
