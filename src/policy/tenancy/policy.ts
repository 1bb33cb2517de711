import type { Mode } from '../mode.ts';
import { DENIALS, type DenialId, type Verdict, type Violation } from './catalogue.ts';
import type { Hierarchy } from './hierarchy.ts';
import { lossesOfPaas, lossesOfPaasNs } from './losses.ts';
import type { Paas, PaasNs } from './model.ts';
import { judgePaas } from './paas-rules.ts';
import { judgePaasNs } from './paasns-rules.ts';

export interface User {
  username?: string;
  groups?: string[];
}

export interface PaasSettings {
  mode: Mode;
  exempt: { users: readonly string[]; groups: readonly string[] };
}

interface ChangeOf<Kind extends string, Model> {
  kind: Kind;
  apiVersion: string;
  /** On a deletion, the object that goes. */
  object: Model;
  /** What is stored now, on an update. */
  old?: Model;
  isDeletion?: boolean;
}

export type Change = ChangeOf<'Paas', Paas> | ChangeOf<'PaasNS', PaasNs>;

/** The tenancy policy. `only` narrows the rules on a PaasNS. */
export function judge(change: Change, hierarchy: Hierarchy, only?: ReadonlySet<DenialId>): Verdict {
  // Finalizers must come off, whatever else the update holds.
  if (change.object.terminating) return { violations: [], warnings: [] };
  if (change.isDeletion) {
    const warnings =
      change.kind === 'Paas'
        ? lossesOfPaas(change.object, undefined, hierarchy.facts)
        : lossesOfPaasNs(change.object, hierarchy);
    return { violations: [], warnings };
  }
  return change.kind === 'Paas'
    ? judgePaas(change.object, change.old, hierarchy)
    : judgePaasNs(change.object, change.old, hierarchy, only);
}

/** The verdict for this user: where the rules are not enforced, each violation becomes a warning. */
export function enforce(verdict: Verdict, settings: PaasSettings, user?: User): Verdict {
  if (verdict.violations.length === 0 || isEnforcedFor(user, settings)) return verdict;
  const softened = verdict.violations.map((violation) => ({
    ...violation,
    severity: 'warning' as const,
    message: `Would be denied: ${violation.message}`,
  }));
  return { violations: [], warnings: [...softened, ...verdict.warnings] };
}

export function isEnforcedFor({ username = '', groups = [] }: User = {}, { mode, exempt }: PaasSettings): boolean {
  return (
    mode === 'enforce' && !exempt.users.includes(username) && !groups.some((group) => exempt.groups.includes(group))
  );
}

/** The text of a denial's Event. It holds none of the user's words. */
export function summarizeDenial(violations: readonly Violation[]): string {
  const reasons = new Set(violations.map(({ rule }) => `[${rule}] ${DENIALS[rule]}`));
  return `paasgate denied this PaasNS: ${[...reasons].join('; ')}`;
}
