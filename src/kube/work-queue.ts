import { backoffMs } from './backoff.ts';

export interface WorkQueueOptions {
  workers: number;
  /** Reads what is stored for the key, and closes the difference to what should be. */
  reconcile: (key: string) => Promise<void>;
  onFailure: (key: string, error: unknown) => void;
}

/**
 * Reconciles keys in the order in which they were added, and no key twice at once. A key that is added while it waits
 * is reconciled once. One that fails comes back after a back-off of its own, so it holds up no other.
 */
export class WorkQueue {
  private readonly waiting = new Set<string>();
  private readonly running = new Map<string, Promise<void>>();
  private readonly failures = new Map<string, number>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private isStarted = false;

  constructor(private readonly options: WorkQueueOptions) {}

  /** How many keys wait, run or are due later. */
  get depth(): number {
    return this.waiting.size + this.running.size + this.timers.size;
  }

  add(key: string): void {
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    this.waiting.add(key);
    // A handler of a store may call this halfway through a batch of changes.
    queueMicrotask(() => this.dispatch());
  }

  addAfter(key: string, ms: number): void {
    if (this.waiting.has(key)) return;
    clearTimeout(this.timers.get(key));
    const timer = setTimeout(() => this.add(key), ms);
    this.timers.set(key, timer.unref());
  }

  /** Until this is called, keys only gather. */
  start(): void {
    this.isStarted = true;
    this.dispatch();
  }

  /** Starts no more keys, and resolves when those that run are done. */
  async stop(): Promise<void> {
    this.isStarted = false;
    await Promise.all(this.running.values());
  }

  private dispatch(): void {
    for (const key of this.waiting) {
      if (!this.isStarted || this.running.size >= this.options.workers) return;
      if (this.running.has(key)) continue;
      this.waiting.delete(key);
      const done = this.work(key).finally(() => {
        this.running.delete(key);
        this.dispatch();
      });
      this.running.set(key, done);
    }
  }

  private async work(key: string): Promise<void> {
    try {
      await this.options.reconcile(key);
      this.failures.delete(key);
    } catch (error) {
      const failures = (this.failures.get(key) ?? 0) + 1;
      this.failures.set(key, failures);
      this.addAfter(key, backoffMs(failures, error));
      this.options.onFailure(key, error);
    }
  }
}
