import type { Finding } from '../admission/decision.ts';
import type { Coverage } from './coverage.ts';

export type Severity = 'violation' | 'warning' | 'not-checked';

export interface Graded extends Finding {
  severity: Severity;
}

export interface ObjectName {
  kind: string;
  namespace?: string;
  name: string;
}

/** A finding as `check` and `audit` report it. */
export interface Remark {
  severity: Severity;
  rule: string;
  file?: string;
  line?: number;
  object?: ObjectName;
  field?: string;
  message: string;
}

export function graded(verdict: { violations: readonly Finding[]; warnings: readonly Finding[] }): Graded[] {
  return [
    ...verdict.violations.map((finding) => ({ ...finding, severity: 'violation' as const })),
    ...verdict.warnings.map((finding) => ({ ...finding, severity: 'warning' as const })),
  ];
}

export function gapsIn({ gaps }: Coverage): Remark[] {
  return gaps.map((message) => ({ severity: 'not-checked', rule: 'forbidden', message }));
}

export function describeObject({ kind, namespace, name }: ObjectName): string {
  return `${kind} ${namespace === undefined ? '' : `${namespace}/`}${name}`;
}
