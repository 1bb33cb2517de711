/** A wrong call or unreadable input: exit status 2. Any other error is a failed operation, status 1. */
export class InputError extends Error {}

export function messageOf(error: unknown): string {
  // Node reports a host whose addresses all fail as an AggregateError without a message.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}

/** The API server cannot be asked now, and trying again may well work. */
export class UnavailableError extends Error {}
