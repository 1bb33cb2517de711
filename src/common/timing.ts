import { setTimeout as sleep } from 'node:timers/promises';

/** Waits between the rounds of a loop. `signal` cuts it short, without an error. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}

/** The time left on the clock of `performance.now()`. Never negative: Node 24 logs a warning for such a timer. */
export function msUntil(deadline: number): number {
  return Math.max(0, Math.ceil(deadline - performance.now()));
}

/** Promise.withResolvers, which Node 20 lacks. */
export function deferred<Value = void>(): {
  promise: Promise<Value>;
  resolve: (value: Value | Promise<Value>) => void;
} {
  let resolve!: (value: Value | Promise<Value>) => void;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}

let turn: Promise<void> | undefined;

/** Resolves after this turn of the event loop's I/O. Callers share one promise, which costs less than a timer each. */
export function nextTurn(): Promise<void> {
  return (turn ??= new Promise((resolve) => {
    setImmediate(() => {
      turn = undefined;
      resolve();
    });
  }));
}
