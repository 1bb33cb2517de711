import { keyOf } from '../kube/store.ts';
import type { Finding } from '../policy/finding.ts';
import type { Coverage } from './coverage.ts';

export interface ObjectName {
  kind: string;
  namespace?: string;
  name: string;
}

/** A finding as `check` and `audit` report it. */
export interface ReportedFinding extends Omit<Finding, 'path' | 'taken'> {
  file?: string;
  line?: number;
  object?: ObjectName;
  field?: string;
}

/** Adds the confidential part to the message. Whoever runs `audit` has read those objects with their own rights. */
export function disclosed({ confidential, ...finding }: ReportedFinding): ReportedFinding {
  return confidential ? { ...finding, message: `${finding.message} (It is ${confidential}.)` } : finding;
}

export function gapsIn({ gaps }: Coverage): ReportedFinding[] {
  return gaps.map((message) => ({ severity: 'not-checked', rule: 'forbidden', message }));
}

export function describeObject(object: ObjectName): string {
  return `${object.kind} ${keyOf(object)}`;
}
