/** A wrong call or unreadable input: exit status 2. Any other error is a failed operation, status 1. */
export class InputError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The API server cannot be asked now, and trying again may well work. */
export class UnavailableError extends Error {}
