/** A wrong call or unreadable input: exit status 2. Any other error is a failed operation, status 1. */
export class InputError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Facts that cannot be had now, and may well be in a moment. */
export class UnavailableError extends Error {}
