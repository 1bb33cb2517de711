import type { Finding } from '../admission/decision.ts';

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
} as const;

export type RuleId = keyof typeof DENIALS;

export interface Violation extends Finding {
  rule: RuleId;
}

export type Breach = Omit<Finding, 'rule'>;

/** One row of a table of rules: the id, and the function that finds what breaks it. */
export type Rule<Subject> = readonly [RuleId, (subject: Subject) => Breach[]];

/** With `only`, other rules are not run, and so read no facts. */
export function applyRules<Subject>(
  rules: readonly Rule<Subject>[],
  subject: Subject,
  only?: ReadonlySet<RuleId>,
): Violation[] {
  const violations: Violation[] = [];
  for (const [rule, check] of rules) {
    if (only?.has(rule) === false) continue;
    for (const breach of check(subject)) violations.push({ rule, ...breach });
  }
  return violations;
}

export interface Warning extends Finding {
  rule: 'paasns-in-system-namespace' | 'duplicate-claim' | 'stacked-namespaces-lost';
}

export interface Verdict {
  violations: Violation[];
  warnings: Warning[];
}
