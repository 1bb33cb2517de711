import type { Finding } from '../policy/finding.ts';
import type { PodOutcome } from '../policy/fsgroup/result.ts';

export type PatchOperation = { op: 'add'; path: string; value: unknown } | { op: 'remove'; path: string };

/** The JSON pointer to a key of a map, such as a label. */
export function pointerTo(map: string, key: string): string {
  return `${map}/${key.replace('/', '~1')}`;
}

/** Why a request passes, for logs and metrics. */
type AllowedOutcome = 'allowed' | 'ignored' | 'would-deny' | 'lent' | PodOutcome;

interface Allowed {
  outcome: AllowedOutcome;
  warnings: readonly Finding[];
  patch: readonly PatchOperation[];
}

interface Denied {
  outcome: 'denied';
  subject: { kind: string; name: string };
  violations: readonly Finding[];
  warnings: readonly Finding[];
}

/** The object may be fine, but there is no verdict or no room for it now. The client should try again. */
interface TurnedAway {
  outcome: 'unavailable' | 'over-quota';
  message: string;
}

/** A handler's answer to one request. */
export type Decision = Allowed | Denied | TurnedAway;

export function allowed(outcome: AllowedOutcome, warnings: readonly Finding[] = []): Decision {
  return patched(outcome, [], warnings);
}

export function patched(outcome: AllowedOutcome, patch: Allowed['patch'], warnings: readonly Finding[] = []): Decision {
  return { outcome, warnings, patch };
}

export function denied(
  subject: Denied['subject'],
  violations: readonly Finding[],
  warnings: readonly Finding[] = [],
): Decision {
  return { outcome: 'denied', subject, violations, warnings };
}

export function overQuota(message: string): Decision {
  return { outcome: 'over-quota', message };
}

export function unavailable(message: string): Decision {
  return { outcome: 'unavailable', message };
}
