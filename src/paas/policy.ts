import { ALLOWED, type Decision, type Mode, type Notice, type Subject } from '../admission/decision.ts';
import type { User } from '../admission/review.schema.ts';
import { DENIALS, type RuleId, type Verdict, type Violation } from './catalogue.ts';
import type { Hierarchy } from './hierarchy.ts';
import { lossesOfPaas, lossesOfPaasNs } from './losses.ts';
import type { Paas, PaasNs } from './model.ts';
import { judgePaas } from './paas-rules.ts';
import { judgePaasNs } from './paasns-rules.ts';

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
export function judge(change: Change, hierarchy: Hierarchy, only?: ReadonlySet<RuleId>): Verdict {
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

/** Turns a verdict into what happens to this user's request. */
export function enforce(
  change: Change,
  { violations, warnings }: Verdict,
  settings: PaasSettings,
  user?: User,
): Decision {
  if (violations.length === 0 && warnings.length === 0) return ALLOWED;
  const { apiVersion, kind, object } = change;
  const subject = {
    apiVersion,
    kind,
    name: object.name,
    ...('namespace' in object && { namespace: object.namespace }),
  };
  if (violations.length === 0) return { ...ALLOWED, subject, warnings };
  if (!isEnforcedFor(user, settings)) {
    const softened = violations.map((violation) => ({
      ...violation,
      message: `Would be denied: ${violation.message}`,
    }));
    return { ...ALLOWED, outcome: 'would-deny', subject, warnings: [...softened, ...warnings] };
  }
  const notices = kind === 'PaasNS' ? [denialNotice(subject, violations)] : [];
  return { ...ALLOWED, outcome: 'denied', subject, violations, warnings, notices };
}

export function isEnforcedFor({ username = '', groups = [] }: User = {}, { mode, exempt }: PaasSettings): boolean {
  return (
    mode === 'enforce' && !exempt.users.includes(username) && !groups.some((group) => exempt.groups.includes(group))
  );
}

function denialNotice(subject: Subject, violations: Violation[]): Notice {
  const reasons = new Set(violations.map(({ rule }) => `[${rule}] ${DENIALS[rule]}`));
  return { subject, reason: 'Denied', message: `paasgate denied this PaasNS: ${[...reasons].join('; ')}` };
}
