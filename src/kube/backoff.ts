import { ApiError } from './client.ts';

const FIRST_MS = 200;
const LONGEST_MS = 5000;
/** A proxy's Retry-After of an hour must not park a cache for that long. */
const LONGEST_RETRY_AFTER_MS = 30_000;

/** How long to wait after the given number of failures in a row. The jitter keeps replicas from retrying in step. */
export function backoffMs(failures: number, error?: unknown): number {
  const own = Math.min(LONGEST_MS, FIRST_MS * 2 ** (failures - 1)) * (0.5 + Math.random() / 2);
  return Math.max(own, error instanceof ApiError ? Math.min(error.retryAfterMs, LONGEST_RETRY_AFTER_MS) : 0);
}
