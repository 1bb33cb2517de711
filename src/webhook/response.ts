import { fieldName } from '../common/text.ts';
import { type Finding, rulesOf } from '../policy/finding.ts';
import type { Decision } from './decision.ts';
import type { AdmissionReview } from './review.schema.ts';

/** Past this many characters in all, the API server cuts warnings short. */
const WARNINGS_BUDGET = 4096;
/** A limit on the causes keeps the answer to a huge object small. */
const MAX_CAUSES = 100;

const TURNED_AWAY = {
  unavailable: { code: 503, reason: 'ServiceUnavailable' },
  // As a native quota answers.
  'over-quota': { code: 403, reason: 'Forbidden' },
};

interface Status {
  code: number;
  reason: string;
  message: string;
  details?: object;
}

interface AdmissionResponse {
  uid: string;
  allowed: boolean;
  status?: Status;
  patchType?: 'JSONPatch';
  patch?: string;
  warnings?: string[];
  auditAnnotations?: Record<string, string>;
}

export function respond(
  { apiVersion, kind, request }: AdmissionReview,
  decision: Decision,
): { apiVersion: string; kind: string; response: AdmissionResponse } {
  return { apiVersion, kind, response: responseTo(request.uid, decision) };
}

function responseTo(uid: string, decision: Decision): AdmissionResponse {
  if ('message' in decision) {
    return { uid, allowed: false, status: { ...TURNED_AWAY[decision.outcome], message: decision.message } };
  }
  const response: AdmissionResponse = { uid, allowed: decision.outcome !== 'denied' };
  if (decision.outcome === 'denied') {
    response.status = invalid(decision.subject, decision.violations);
    response.auditAnnotations = { denied: rulesOf(decision.violations).join() };
  } else if (decision.patch.length > 0) {
    response.patchType = 'JSONPatch';
    response.patch = Buffer.from(JSON.stringify(decision.patch)).toString('base64');
  }
  const { warnings } = decision;
  if (warnings.length > 0) {
    response.warnings = withinBudget(warnings.map(({ rule, message }) => `paasgate: [${rule}] ${message}`));
    response.auditAnnotations = { ...response.auditAnnotations, warned: rulesOf(warnings).join() };
  }
  return response;
}

/** kubectl prints the causes and drops the message; other clients do the reverse. So both list every violation. */
function invalid({ kind, name }: { kind: string; name: string }, violations: readonly Finding[]): Status {
  const cause = (field: string, message: string): { reason: string; field: string; message: string } => {
    return { reason: 'FieldValueInvalid', field, message };
  };
  const causes = violations
    .slice(0, MAX_CAUSES)
    .map(({ rule, path, message }) => cause(fieldName(path), `[${rule}] ${message}`));
  const hidden = violations.length - causes.length;
  if (hidden > 0) causes.push(cause('spec', `[more] and ${hidden} more violations`));
  const message = causes.map(({ field, message }) => (field ? `${field}: ${message}` : message)).join('\n');
  return { code: 422, reason: 'Invalid', message, details: { kind, name, causes } };
}

function withinBudget(warnings: string[]): string[] {
  const closing = (hidden: number): string => `paasgate: and ${hidden} more warnings`;
  let room = WARNINGS_BUDGET - closing(warnings.length).length;
  const shown = warnings.filter((warning) => (room -= warning.length) >= 0);
  return shown.length === warnings.length ? shown : [...shown, closing(warnings.length - shown.length)];
}
