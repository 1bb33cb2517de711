import type { Finding, RuleId } from '../finding.ts';

/** Every rule that denies, with the words for its Event. Those are fixed, since anyone may be behind a review. */
export const DENIALS = {
  'paasns-outside-hierarchy': 'this namespace belongs to no Paas',
  'paasns-wrong-paas': 'spec.paas is not the Paas that this namespace belongs to',
  'paas-terminating': 'the Paas is being deleted',
  'paasns-loop': 'it asks for its own namespace, or one above it',
  'unknown-group': 'spec.groups names a group that the Paas does not have',
  'invalid-namespace-name': 'the name of the resulting namespace is not allowed',
  'namespace-already-claimed': 'another Paas claims the resulting namespace',
  'namespace-not-adoptable': 'the resulting namespace exists, and is not held by this Paas',
} satisfies Partial<Record<RuleId, string>>;

export type DenialId = keyof typeof DENIALS;

export interface Violation extends Finding {
  rule: DenialId;
}

export type Problem = Omit<Finding, 'severity' | 'rule'>;

/** One row of a table of rules: the id, and the function that finds what breaks it. */
export type Rule<Subject> = readonly [DenialId, (subject: Subject) => Problem[]];

/** With `only`, other rules are not run, and so read no facts. */
export function applyRules<Subject>(
  rules: readonly Rule<Subject>[],
  subject: Subject,
  only?: ReadonlySet<DenialId>,
): Violation[] {
  const violations: Violation[] = [];
  for (const [rule, check] of rules) {
    if (only?.has(rule) === false) continue;
    for (const problem of check(subject)) violations.push({ severity: 'violation', rule, ...problem });
  }
  return violations;
}

export interface Verdict {
  violations: Violation[];
  warnings: Finding[];
}
