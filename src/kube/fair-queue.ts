import { UnavailableError } from '../common/errors.ts';
import { deferred, msUntil } from '../common/timing.ts';

/** On whose behalf a call is made, and for how long its result is of use. */
export interface Asker {
  tenant: string;
  /** On the clock of `performance.now()`. */
  deadline: number;
}

interface Job {
  key: string | symbol;
  deadline: number;
  call(signal: AbortSignal): Promise<unknown>;
  promise: Promise<unknown>;
  resolve(result: Promise<unknown>): void;
}

interface Lane {
  waiting: Set<Job>;
  running: number;
}

/**
 * Bounds the calls to the API server that run at once, and serves tenants in turn. A tenant starts a call only while
 * it holds fewer seats than are free, so one tenant gets half of them at most, and slow calls leave room for others.
 */
export class FairQueue {
  private readonly lanes = new Map<string, Lane>();
  private readonly waiting = new Map<Job['key'], Job>();
  private readonly running = new Set<Job['key']>();
  private nextDispatch: NodeJS.Immediate | undefined;

  constructor(private readonly seats = 32) {}

  /**
   * Calls with one `key` run one at a time, and those that wait share one result, whatever their tenants.
   * A call that has begun is never shared: it could miss a write that the later request follows.
   */
  run<Result>(
    asker: Asker,
    call: (signal: AbortSignal) => Promise<Result>,
    key: Job['key'] = Symbol(),
  ): Promise<Result> {
    const { tenant, deadline } = asker;
    if (deadline <= performance.now()) return tooBusy();
    const job = this.waiting.get(key) ?? { key, call, deadline, ...deferred<unknown>() };
    job.deadline = Math.max(job.deadline, deadline);
    this.waiting.set(key, job);
    const lane = this.lanes.get(tenant) ?? { waiting: new Set(), running: 0 };
    lane.waiting.add(job);
    this.lanes.set(tenant, lane);
    this.dispatchSoon();
    return job.promise as Promise<Result>;
  }

  /** Waits for the end of this turn of the event loop, so that requests which arrive together share their reads. */
  private dispatchSoon(): void {
    this.nextDispatch ??= setImmediate(() => {
      this.nextDispatch = undefined;
      // A lane that is served goes to the back of the map, where this loop meets it again.
      for (const [tenant, lane] of this.lanes) {
        const freeSeats = this.seats - this.running.size;
        if (freeSeats === 0) return;
        const job = lane.running < freeSeats ? this.nextIn(lane) : undefined;
        if (job) {
          this.start(job, lane);
          this.lanes.delete(tenant);
          this.lanes.set(tenant, lane);
        } else if (lane.running === 0 && lane.waiting.size === 0) this.lanes.delete(tenant);
      }
    });
  }

  private nextIn(lane: Lane): Job | undefined {
    for (const job of lane.waiting) {
      const hasBegun = this.waiting.get(job.key) !== job;
      if (hasBegun) lane.waiting.delete(job);
      else if (!this.running.has(job.key)) return job;
    }
    return undefined;
  }

  private start(job: Job, lane: Lane): void {
    this.waiting.delete(job.key);
    this.running.add(job.key);
    lane.running++;
    const leftMs = msUntil(job.deadline);
    // The timer of AbortSignal.timeout would outlive the call, and a burst has thousands of calls.
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), leftMs);
    const run = async (): Promise<unknown> => (leftMs > 0 ? job.call(timeout.signal) : tooBusy());
    job.resolve(
      run().finally(() => {
        clearTimeout(timer);
        this.running.delete(job.key);
        lane.running--;
        this.dispatchSoon();
      }),
    );
  }
}

function tooBusy(): Promise<never> {
  return Promise.reject(new UnavailableError('too many requests are waiting for the API server'));
}
