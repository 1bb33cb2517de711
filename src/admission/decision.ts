import { fieldName, type FieldPath } from '../common/text.ts';

/** `warn` says what would happen and changes nothing. */
export type Mode = 'enforce' | 'warn' | 'off';

/** A violation or a warning. */
export interface Finding {
  rule: string;
  path: FieldPath;
  /** What is wrong and what to do, on one line. */
  message: string;
  /** For the log only: it may name other tenants. */
  confidential?: string;
}

export interface PatchOperation {
  op: 'add' | 'remove';
  path: string;
  value?: unknown;
}

/** The object that a Decision or an Event is about. */
export interface Subject {
  apiVersion: string;
  kind: string;
  name: string;
  namespace?: string;
  uid?: string;
}

/** A Warning Event to emit. Its message holds only paasgate's own words and validated names. */
export interface Notice {
  subject: Subject;
  reason: string;
  message: string;
}

export interface Decision {
  /** One of a fixed few words, for logs and metrics. */
  outcome: string;
  violations: readonly Finding[];
  warnings: readonly Finding[];
  patch: readonly PatchOperation[];
  notices: readonly Notice[];
  subject?: Subject;
  /** Set when there is no verdict, and the client should try again: says why. */
  unavailable?: string;
}

export const ALLOWED: Decision = { outcome: 'allowed', violations: [], warnings: [], patch: [], notices: [] };

/** For a request that is none of paasgate's business. */
export const IGNORED: Decision = { ...ALLOWED, outcome: 'ignored' };

export function describeFinding({ rule, path, message }: Finding): string {
  return `${path.length > 0 ? `${fieldName(path)}: ` : ''}[${rule}] ${message}`;
}
