import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { type Finding, RULES, rulesOf } from '../policy/finding.ts';
import { DENIALS } from '../policy/tenancy/catalogue.ts';
import type { Decision } from './decision.ts';

export type Sample = [labels: Record<string, string>, value: number];

/** Every label takes its values from a list in the code, never from a request. */
export class Metrics {
  readonly registry = new Registry();
  private readonly reviews = this.counter('reviews_total', 'Reviews answered.', 'resource', 'outcome');
  private readonly findings = this.counter(
    'findings_total',
    'Reviews in which a rule denied or warned.',
    'rule',
    'action',
  );
  readonly failures = this.counter(
    'review_failures_total',
    'Reviews that got the fallback answer.',
    'resource',
    'cause',
  );
  readonly refusals = this.counter('refused_requests_total', 'Requests refused with an HTTP error.', 'code');
  readonly handshakeFailures = this.counter(
    'handshake_failures_total',
    'Connections that ended before TLS was set up.',
  );
  private readonly duration = new Histogram({
    name: 'paasgate_review_duration_seconds',
    help: 'Time from a parsed review to its decision.',
    labelNames: ['resource'],
    buckets: [0.0001, 0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10],
    registers: [this.registry],
  });

  constructor() {
    collectDefaultMetrics({ register: this.registry });
    // Prometheus sees no increase in a counter that appears with its first count.
    for (const rule of [...RULES.tenancy, ...RULES.volumes]) this.findings.inc({ rule, action: 'warned' }, 0);
    for (const rule of Object.keys(DENIALS)) this.findings.inc({ rule, action: 'denied' }, 0);
  }

  countReview(resource: string, decision: Decision, seconds: number): void {
    this.reviews.inc({ resource, outcome: decision.outcome });
    this.duration.observe({ resource }, seconds);
    if (decision.outcome === 'unavailable') return;
    if (decision.outcome === 'denied') this.countFindings(decision.violations, 'denied');
    if (decision.warnings.length > 0) this.countFindings(decision.warnings, 'warned');
  }

  private countFindings(findings: readonly Finding[], action: string): void {
    for (const rule of rulesOf(findings)) this.findings.inc({ rule, action });
  }

  counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `paasgate_${name}`, help, labelNames, registers: [this.registry] });
  }

  /** A metric whose values are kept elsewhere, and asked for at each scrape. A name in `_total` makes a counter. */
  sampled(name: string, help: string, labelNames: string[], samples: () => Sample[]): void {
    new (name.endsWith('_total') ? Counter : Gauge)({
      name: `paasgate_${name}`,
      help,
      labelNames,
      registers: [this.registry],
      collect(this: Counter | Gauge): void {
        this.reset();
        for (const [labels, value] of samples()) this.inc(labels, value);
      },
    });
  }
}
