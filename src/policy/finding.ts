import type { FieldPath } from '../common/text.ts';

/** Every rule id, under the page of docs/ that explains it. */
export const RULES = {
  tenancy: [
    'paasns-outside-hierarchy',
    'paasns-wrong-paas',
    'paas-terminating',
    'paasns-loop',
    'unknown-group',
    'invalid-namespace-name',
    'namespace-already-claimed',
    'namespace-not-adoptable',
    'too-many-namespaces',
    'duplicate-claim',
    'stacked-namespaces-lost',
    'paasns-in-system-namespace',
    'invalid-pattern',
  ],
  volumes: [
    'claim-missing',
    'unknown-user',
    'existing-data',
    'token-access',
    'private-files',
    'group-conflict',
    'invalid-group',
    'invalid-label',
    'locked-out',
    'group-ignored',
    'group-changed',
    'would-inject',
    'unchecked',
  ],
  check: [
    'misspelled',
    'empty-entry',
    'defined-twice',
    'facts-lacking',
    'first-pod-decides',
    'history-unknown',
    'not-rendered',
    'forbidden',
  ],
  audit: ['missed-group', 'needs-opt-in', 'new-change-policy', 'record-missing', 'orphaned-namespace'],
} as const;

export type RuleId = (typeof RULES)[keyof typeof RULES][number];

export type Severity = 'violation' | 'warning' | 'not-checked';

/** What a rule has to say about one field of an object. */
export interface Finding {
  severity: Severity;
  rule: RuleId;
  path: FieldPath;
  /** What is wrong and what to do, on one line. */
  message: string;
  /** For the log and for `audit` only, since it may name other tenants. */
  confidential?: string;
  /** The namespace that a Paas asks for and cannot have, and whether an admin could hand it over. */
  taken?: { namespace: string; isAdoptable: boolean };
}

export function warning(rule: RuleId, message: string, path: FieldPath = []): Finding {
  return { severity: 'warning', rule, path, message };
}

export function isViolation({ severity }: Finding): boolean {
  return severity === 'violation';
}

export function rulesOf(findings: readonly Finding[]): RuleId[] {
  return [...new Set(findings.map(({ rule }) => rule))];
}
