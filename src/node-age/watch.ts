import { pause } from '../common/timing.ts';
import type { Ages } from './ages.ts';
import type { Change, NodeStore, StoredNode } from './node-store.ts';
import { RecordError } from './record.ts';
import { apply, isChanged, isPlanned, plan, previousAges, type Step } from './restore.ts';

const RETRY_PAUSE_MS = 1000;

interface WatchListener {
  /** Must resolve only once the times are on disk, since they are overwritten next. */
  saveUndo(previous: Ages): Promise<unknown>;
  /** Called whenever a Node's status changes. A step that is still "planned" waits for the Node to be Ready. */
  report(step: Step): void;
  /** Called after each batch of writes. */
  changed(changes: Change[]): void;
  retrying(error: unknown): void;
}

/**
 * Restores each Node once it has joined and is Ready. A Node is restored only once per join,
 * so the watch does not overwrite an undo, or the work of another watch.
 */
export class RestoreWatch {
  private readonly latest = new Map<string, Step>();

  constructor(
    private readonly store: NodeStore,
    private readonly ages: Ages,
    private readonly listener: WatchListener,
  ) {}

  /** Runs until `signal`, through any outage of etcd. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.follow(signal);
      } catch (error) {
        this.listener.retrying(error);
      }
      await pause(RETRY_PAUSE_MS, signal);
    }
  }

  private async follow(signal: AbortSignal): Promise<void> {
    const revision = await this.store.revision();
    await this.restore(this.ages);
    for await (const nodes of this.store.watch(revision, signal)) {
      const due = new Set(nodes.filter((node) => this.isDue(node)).map(({ name }) => name));
      if (due.size > 0) await this.restore(new Map([...this.ages].filter(([name]) => due.has(name))));
    }
  }

  private isDue(node: StoredNode): boolean {
    if (!this.ages.has(node.name) || this.isSettled(node)) return false;
    if (this.latest.get(node.name)?.incarnation !== node.incarnation) return true;
    try {
      return node.open().ready;
    } catch (error) {
      if (error instanceof RecordError) return true;
      throw error;
    }
  }

  private isSettled({ name, incarnation }: Pick<Step, 'name' | 'incarnation'>): boolean {
    const step = this.latest.get(name);
    return (step?.status === 'changed' || step?.status === 'unchanged') && step.incarnation === incarnation;
  }

  private async restore(ages: Ages): Promise<void> {
    const steps = (await plan(this.store, ages)).filter((step) => !this.isSettled(step));
    const isWritable = (step: Step): boolean => isPlanned(step) && step.ready === true;
    const writable = steps.filter(isWritable);
    for (const step of steps) if (!isWritable(step)) this.note(step);
    if (writable.length === 0) return;
    await this.listener.saveUndo(previousAges(writable));
    const done = await apply(this.store, writable);
    for (const step of done) this.note(step);
    this.listener.changed(done.filter(isChanged));
  }

  private note(step: Step): void {
    const before = this.latest.get(step.name);
    this.latest.set(step.name, step);
    if (before?.status !== step.status || before.incarnation !== step.incarnation) this.listener.report(step);
  }
}
