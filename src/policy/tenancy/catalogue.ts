import type { FieldPath } from '../../common/text.ts';
import type { Finding, RuleId } from '../finding.ts';

/** Every rule that denies, with the text of its Event. The text is fixed, since a review can be forged. */
export const DENIALS = {
  'paasns-outside-hierarchy': 'this namespace belongs to no Paas',
  'paasns-wrong-paas': 'spec.paas is not the Paas that this namespace belongs to',
  'paas-terminating': 'the Paas is being deleted',
  'paasns-loop': 'it asks for its own namespace, or one above it',
  'unknown-group': 'spec.groups names a group that the Paas does not have',
  'invalid-namespace-name': 'the name of the resulting namespace is not allowed',
  'namespace-already-claimed': 'another Paas claims the resulting namespace',
  'namespace-not-adoptable': 'the resulting namespace exists, and is not held by this Paas',
  'too-many-namespaces': 'the Paas has as many namespaces as it may',
} satisfies Partial<Record<RuleId, string>>;

export type Deny = (path: FieldPath, message: string, more?: Pick<Finding, 'confidential' | 'taken'>) => void;

/** One row of a table of rules: the id, and a function that calls `deny` for each violation. */
export type Rule<Subject> = readonly [keyof typeof DENIALS, (subject: Subject, deny: Deny) => void];

/** With `only`, other rules are not run, and so read no facts. */
export function applyRules<Subject>(rules: readonly Rule<Subject>[], subject: Subject, only?: RuleId[]): Finding[] {
  const violations: Finding[] = [];
  for (const [rule, check] of only ? rules.filter(([id]) => only.includes(id)) : rules) {
    check(subject, (path, message, more) => violations.push({ severity: 'violation', rule, path, message, ...more }));
  }
  return violations;
}

/** The text of a denial's Event. It holds none of the user's words. */
export function summarizeDenial(violations: readonly Finding[]): string {
  const broken = Object.entries(DENIALS).filter(([id]) => violations.some(({ rule }) => rule === id));
  return `paasgate denied this PaasNS: ${broken.map(([id, text]) => `[${id}] ${text}`).join('; ')}`;
}
