import { setTimeout as sleep } from 'node:timers/promises';

/** Waits between the rounds of a loop. `signal` cuts it short, without an error. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}
