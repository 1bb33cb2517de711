import { type Finding, isViolation, type RuleId } from '../finding.ts';
import type { Mode } from '../mode.ts';
import type { Change } from './change.ts';
import type { Hierarchy } from './hierarchy.ts';
import { lossesOfPaas, lossesOfPaasNs } from './losses.ts';
import { judgePaas } from './paas-rules.ts';
import { judgePaasNs } from './paasns-rules.ts';

export interface User {
  username?: string;
  groups?: string[];
}

export interface PaasSettings {
  mode: Mode;
  exempt: { users: readonly string[]; groups: readonly string[] };
  /** How many namespaces one Paas may claim. */
  maxNamespaces?: number;
}

/** The tenancy policy. `only` narrows the rules on a PaasNS. */
export function judge(change: Change, hierarchy: Hierarchy, only?: RuleId[]): Finding[] {
  const { kind, operation, object, old } = change;
  // Finalizers must come off, whatever else the update holds.
  if (object.terminating) return [];
  if (operation === 'DELETE') {
    return kind === 'Paas' ? lossesOfPaas(object, undefined, hierarchy.facts) : lossesOfPaasNs(object, hierarchy);
  }
  return kind === 'Paas' ? judgePaas(object, old, hierarchy) : judgePaasNs(object, old, hierarchy, only);
}

/** The findings for this user: where the rules are not enforced, each violation becomes a warning. */
export function enforce(findings: Finding[], settings: PaasSettings, user?: User): Finding[] {
  if (isEnforcedFor(user, settings)) return findings;
  return findings.map((found) =>
    isViolation(found) ? { ...found, severity: 'warning', message: `Would be denied: ${found.message}` } : found,
  );
}

export function isEnforcedFor({ username = '', groups = [] }: User = {}, { mode, exempt }: PaasSettings): boolean {
  return (
    mode === 'enforce' && !exempt.users.includes(username) && !groups.some((group) => exempt.groups.includes(group))
  );
}
