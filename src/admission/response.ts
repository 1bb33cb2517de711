import { fieldName } from '../common/text.ts';
import { type Decision, describeFinding, type Finding } from './decision.ts';
import type { AdmissionReview } from './review.schema.ts';

/** Past this many characters in all, the API server cuts warnings short. */
const WARNINGS_BUDGET = 4096;
/** More than anyone reads; it keeps the answer to a huge object small. */
const MAX_CAUSES = 100;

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
  const { violations, warnings, patch, unavailable } = decision;
  const response: AdmissionResponse = { uid: request.uid, allowed: violations.length === 0 && !unavailable };
  if (unavailable) response.status = { code: 503, reason: 'ServiceUnavailable', message: unavailable };
  if (violations.length > 0) {
    response.status = invalid(decision);
    response.auditAnnotations = { denied: rulesOf(violations).join() };
  }
  if (warnings.length > 0) {
    response.warnings = withinBudget(warnings.map(({ rule, message }) => `paasgate: [${rule}] ${message}`));
    response.auditAnnotations = { ...response.auditAnnotations, warned: rulesOf(warnings).join() };
  }
  if (patch.length > 0) {
    response.patchType = 'JSONPatch';
    response.patch = Buffer.from(JSON.stringify(patch)).toString('base64');
  }
  return { apiVersion, kind, response };
}

export function rulesOf(findings: readonly Finding[]): string[] {
  return [...new Set(findings.map(({ rule }) => rule))];
}

/** kubectl prints the causes and drops the message; other clients do the reverse. So each tells it all. */
function invalid({ violations, subject }: Decision): Status {
  const shown = violations.slice(0, MAX_CAUSES);
  const hidden = violations.length - shown.length;
  if (hidden > 0) shown.push({ rule: 'more', path: ['spec'], message: `and ${hidden} more violations` });
  const causes = shown.map(({ rule, path, message }) => ({
    reason: 'FieldValueInvalid',
    field: fieldName(path),
    message: `[${rule}] ${message}`,
  }));
  return {
    code: 422,
    reason: 'Invalid',
    message: shown.map(describeFinding).join('\n'),
    details: { kind: subject?.kind, name: subject?.name, causes },
  };
}

function withinBudget(warnings: string[]): string[] {
  const closing = (hidden: number): string => `paasgate: and ${hidden} more warnings`;
  let room = WARNINGS_BUDGET - closing(warnings.length).length;
  const shown = warnings.filter((warning) => (room -= warning.length) >= 0);
  return shown.length === warnings.length ? shown : [...shown, closing(warnings.length - shown.length)];
}
