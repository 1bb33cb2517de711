import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';

export type Sample = [labels: Record<string, string>, value: number];

/** The metrics of one process. A label takes its values from a list in the code, never from a request. */
export class Metrics {
  readonly registry = new Registry();

  constructor() {
    collectDefaultMetrics({ register: this.registry });
  }

  counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `paasgate_${name}`, help, labelNames, registers: [this.registry] });
  }

  histogram(name: string, help: string, buckets: number[], ...labelNames: string[]): Histogram {
    return new Histogram({ name: `paasgate_${name}`, help, buckets, labelNames, registers: [this.registry] });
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
