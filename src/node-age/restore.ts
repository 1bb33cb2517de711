// Restoring has two steps: a plan, which only reads and which the user gets to see, and then the writes.
import { mapAll } from '../common/for-all.ts';
import type { Ages } from './ages.ts';
import type { Change, NodeStore, WriteResult } from './node-store.ts';
import { RecordError } from './record.ts';

export type Status = 'planned' | 'unchanged' | 'refused' | WriteResult;

/** The state of one Node in a restore. */
export interface Step {
  name: string;
  status: Status;
  to: number;
  from?: number;
  ready?: boolean;
  incarnation?: bigint;
  /** Why the record is refused. */
  cause?: string;
}

export const isPlanned = (step: Step): step is Step & Change => step.status === 'planned';
export const isChanged = (step: Step): step is Step & Change => step.status === 'changed';

export type Progress = (done: number, total: number) => void;

export function plan(store: NodeStore, ages: Ages, progress?: Progress): Promise<Step[]> {
  return mapWithProgress([...ages], progress, async ([name, to]): Promise<Step> => {
    const node = await store.get(name);
    if (!node) return { name, to, status: 'missing' };
    const step = { name, to, incarnation: node.incarnation };
    try {
      const record = node.open();
      const status = record.created === to ? 'unchanged' : 'planned';
      // The change is tried in memory, so that a record which cannot be changed shows before any write.
      if (status === 'planned') record.withCreated(to);
      return { ...step, status, from: record.created, ready: record.ready };
    } catch (error) {
      return refused(step, error);
    }
  });
}

/** Carries out the planned steps, and returns all steps as they then stand. */
export function apply(store: NodeStore, steps: Step[], progress?: Progress): Promise<Step[]> {
  return mapWithProgress(steps, progress, async (step) => {
    if (!isPlanned(step)) return step;
    try {
      return { ...step, status: await store.write(step) };
    } catch (error) {
      return refused(step, error);
    }
  });
}

/** The times that the planned steps will overwrite. */
export function previousAges(steps: Step[]): Ages {
  return new Map(steps.filter(isPlanned).map(({ name, from }) => [name, from]));
}

function refused(step: Omit<Step, 'status'>, error: unknown): Step {
  if (!(error instanceof RecordError)) throw error;
  return { ...step, status: 'refused', cause: error.message };
}

function mapWithProgress<Item>(
  items: Item[],
  progress: Progress | undefined,
  work: (item: Item) => Promise<Step>,
): Promise<Step[]> {
  let done = 0;
  return mapAll(items, async (item) => {
    const step = await work(item);
    progress?.(++done, items.length);
    return step;
  });
}
