import type { Logger } from 'pino';
import type { Counter, Histogram } from 'prom-client';
import { messageOf, UnavailableError } from '../common/errors.ts';
import type { Metrics } from '../common/metrics.ts';
import { RULES, rulesOf } from '../policy/finding.ts';
import { DENIALS } from '../policy/tenancy/catalogue.ts';
import type { Decision } from './decision.ts';
import type { AdmissionRequest } from './review.schema.ts';

const MAX_LOGGED_LENGTH = 256;
const DURATION_BUCKETS = [0.0001, 0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10];

/** Counts and logs reviews. The log gets names and rule ids, never an object's body. */
export class ReviewLog {
  private readonly reviews: Counter;
  private readonly findings: Counter;
  private readonly failures: Counter;
  private readonly duration: Histogram;

  constructor(
    resources: readonly string[],
    metrics: Metrics,
    private readonly log: Logger,
  ) {
    this.reviews = metrics.counter('reviews_total', 'Reviews answered.', 'resource', 'outcome');
    this.findings = metrics.counter('findings_total', 'Reviews in which a rule denied or warned.', 'rule', 'action');
    this.failures = metrics.counter('review_failures_total', 'Reviews that got the fallback.', 'resource', 'cause');
    const help = 'Time from a parsed review to its decision.';
    this.duration = metrics.histogram('review_duration_seconds', help, DURATION_BUCKETS, 'resource');
    // Prometheus sees no increase in a counter that appears with its first count.
    for (const rule of [...RULES.tenancy, ...RULES.volumes]) this.findings.inc({ rule, action: 'warned' }, 0);
    for (const rule of Object.keys(DENIALS)) this.findings.inc({ rule, action: 'denied' }, 0);
    for (const resource of resources) {
      for (const cause of ['unavailable', 'bug']) this.failures.inc({ resource, cause }, 0);
    }
  }

  decided(resource: string, request: AdmissionRequest, decision: Decision, seconds: number): void {
    this.reviews.inc({ resource, outcome: decision.outcome });
    this.duration.observe({ resource }, seconds);
    const violations = decision.outcome === 'denied' ? decision.violations : [];
    const warnings = 'warnings' in decision ? decision.warnings : [];
    const level = violations.length + warnings.length > 0 ? 'info' : 'debug';
    if (level === 'debug' && !this.log.isLevelEnabled(level)) return;

    for (const rule of rulesOf(violations)) this.findings.inc({ rule, action: 'denied' });
    for (const rule of rulesOf(warnings)) this.findings.inc({ rule, action: 'warned' });
    const findings = [...violations, ...warnings];
    const { uid, operation, namespace, dryRun, userInfo } = request;
    const name = nameIn(request)?.slice(0, MAX_LOGGED_LENGTH);
    const user = userInfo?.username?.slice(0, MAX_LOGGED_LENGTH);
    const detail = findings.flatMap(({ confidential }) => confidential ?? []).slice(0, 10);
    const line = { uid, resource, operation, namespace, name, user, dryRun, rules: rulesOf(findings), detail };
    this.log[level](line, decision.outcome);
  }

  failed({ uid, namespace, resource: { resource } }: AdmissionRequest, error: unknown): void {
    if (error instanceof UnavailableError) {
      this.failures.inc({ resource, cause: 'unavailable' });
      this.log.warn({ uid, resource, namespace, cause: messageOf(error.cause ?? error) }, 'the facts could not be had');
    } else {
      this.failures.inc({ resource, cause: 'bug' });
      this.log.error({ uid, resource, namespace, stack: (error as Error | undefined)?.stack }, 'a policy failed');
    }
  }
}

function nameIn({ object, oldObject }: AdmissionRequest): string | undefined {
  const { metadata } = (object ?? oldObject ?? {}) as { metadata?: { name?: unknown; generateName?: unknown } | null };
  const name = metadata?.name ?? metadata?.generateName;
  return typeof name === 'string' ? name : undefined;
}
