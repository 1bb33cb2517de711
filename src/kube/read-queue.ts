import { UnavailableError } from '../common/errors.ts';
import { msUntil } from '../common/timing.ts';
import { type Rate, TokenBucket } from '../common/token-bucket.ts';

export interface Limits extends Rate {
  running: number;
}

/** One tenant may use a quarter of the whole, which is about what one busy controller asks of an API server. */
const TENANT_LIMITS: Limits = { running: 12, burst: 200, perSecond: 50 };
const TOTAL_LIMITS: Limits = { running: 48, burst: 800, perSecond: 200 };
const MAX_WAITING_PER_TENANT = 1000;
const TICK_MS = 20;

export interface Read<Result> {
  /** Reads with one key give one result. */
  key: string;
  /** In tokens; 1 for a plain call. */
  cost: number;
  /** On the clock of `performance.now()`. */
  deadline: number;
  run(signal: AbortSignal): Promise<Result>;
}

interface Job extends Read<unknown> {
  result: Promise<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

interface Lane {
  waiting: Map<string, Job>;
  running: Set<string>;
  tokens: TokenBucket;
}

/**
 * Bounds live reads, shares them between requests, and serves tenants in turn.
 * A request joins only a read that has not begun: one under way could miss a write that the request follows.
 */
export class ReadQueue {
  private readonly lanes = new Map<string, Lane>();
  private readonly tokens: TokenBucket;
  private running = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly tenantLimits = TENANT_LIMITS,
    private readonly totalLimits = TOTAL_LIMITS,
  ) {
    this.tokens = new TokenBucket(totalLimits);
  }

  async read<Result>(tenant: string, read: Read<Result>): Promise<Result> {
    if (read.deadline <= performance.now()) throw tooBusy();
    const lane = this.lanes.get(tenant) ?? {
      waiting: new Map<string, Job>(),
      running: new Set(),
      tokens: new TokenBucket(this.tenantLimits),
    };
    this.lanes.set(tenant, lane);
    const job = lane.waiting.get(read.key) ?? enqueue(lane, read);
    job.deadline = Math.max(job.deadline, read.deadline);
    this.dispatch();
    return (await job.result) as Result;
  }

  private dispatch(): void {
    // A lane that is served goes to the back of the map, where this loop meets it again.
    for (const [tenant, lane] of this.lanes) {
      if (this.running >= this.totalLimits.running || this.tokens.isEmpty) break;
      const job = this.nextIn(lane);
      if (!job) continue;
      this.lanes.delete(tenant);
      this.lanes.set(tenant, lane);
      this.start(lane, job);
    }
    if (this.lanes.size > 0)
      this.timer ??= setTimeout(() => {
        this.tick();
      }, TICK_MS).unref();
  }

  private nextIn(lane: Lane): Job | undefined {
    if (lane.waiting.size === 0 || lane.running.size >= this.tenantLimits.running || lane.tokens.isEmpty)
      return undefined;
    for (const job of lane.waiting.values()) if (!lane.running.has(job.key)) return job;
    return undefined;
  }

  private start(lane: Lane, job: Job): void {
    lane.waiting.delete(job.key);
    lane.running.add(job.key);
    lane.tokens.take(job.cost);
    this.tokens.take(job.cost);
    this.running++;
    const signal = AbortSignal.timeout(msUntil(job.deadline));
    const finish = (): void => {
      lane.running.delete(job.key);
      this.running--;
      this.dispatch();
    };
    job.resolve(job.run(signal).finally(finish));
  }

  private tick(): void {
    this.timer = undefined;
    const now = performance.now();
    for (const [tenant, lane] of this.lanes) {
      for (const job of lane.waiting.values()) {
        if (job.deadline > now) continue;
        lane.waiting.delete(job.key);
        job.reject(tooBusy());
      }
      if (lane.waiting.size === 0 && lane.running.size === 0 && lane.tokens.isFull) this.lanes.delete(tenant);
    }
    this.dispatch();
  }
}

function enqueue(lane: Lane, read: Read<unknown>): Job {
  if (lane.waiting.size >= MAX_WAITING_PER_TENANT) throw tooBusy();
  const job = { ...read } as Job;
  job.result = new Promise((resolve, reject) => Object.assign(job, { resolve, reject }));
  lane.waiting.set(read.key, job);
  return job;
}

function tooBusy(): UnavailableError {
  return new UnavailableError('too many requests are waiting for the API server');
}
