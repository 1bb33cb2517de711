// Findings as the contents of an openreports.io Report.
import { digestOf } from '../../common/digest.ts';
import type { Finding, Severity } from '../../policy/finding.ts';

export const SOURCE = 'paasgate';
/** Far below etcd's limit of 1.5 MiB, since dashboards keep every Report in memory. */
const MAX_RESULTS_BYTES = 256 * 1024;
const MAX_MESSAGE_LENGTH = 2048;
const TENANCY_KINDS = ['Paas', 'PaasNS', 'PaasConfig', 'Namespace'];

const GRADES = {
  violation: { result: 'fail', severity: 'high', scored: true },
  warning: { result: 'warn', severity: 'medium', scored: false },
  'not-checked': { result: 'skip', severity: 'info', scored: false },
} satisfies Record<Severity, object>;

/** A team reads its namespace's Report, so the confidential part of a finding has no place here. */
export interface ObjectFinding extends Pick<Finding, 'severity' | 'rule' | 'message'> {
  object: { kind: string; namespace?: string; name: string };
  field?: string;
}

interface Result {
  timestamp?: { seconds: number; nanos: number };
}

export interface Contents {
  source?: string;
  summary?: object;
  configuration?: object;
  results?: Result[];
}

/** A result that is in `stored` too keeps its timestamp, so that it shows when it was first found. */
export function contentsOf(findings: readonly ObjectFinding[], now: number, stored?: Contents): Contents {
  const foundAt = new Map(stored?.results?.map(({ timestamp, ...result }) => [digestOf(result), timestamp]));
  const graded = (grade: Severity): ObjectFinding[] => findings.filter(({ severity }) => severity === grade);
  const [fail, warn, skip] = [graded('violation'), graded('warning'), graded('not-checked')];
  const results: Result[] = [];
  let room = MAX_RESULTS_BYTES;
  // The gravest go first, so they are the last to be left out.
  for (const result of [...fail, ...warn, ...skip].map(resultOf)) {
    const timestamp = foundAt.get(digestOf(result)) ?? { seconds: Math.floor(now / 1000), nanos: 0 };
    const bytes = Buffer.byteLength(JSON.stringify({ ...result, timestamp }));
    if (bytes > room) continue;
    room -= bytes;
    results.push({ ...result, timestamp });
  }
  return {
    source: SOURCE,
    summary: { pass: 0, fail: fail.length, warn: warn.length, error: 0, skip: skip.length },
    configuration: results.length < findings.length ? { limits: { maxResults: results.length } } : undefined,
    results,
  };
}

export function hasContents({ source, summary, configuration, results }: Contents, wanted: Contents): boolean {
  return digestOf({ source, summary, configuration, results }) === digestOf(wanted);
}

function resultOf({ severity, rule, object, field, message }: ObjectFinding): object {
  return {
    source: SOURCE,
    category: TENANCY_KINDS.includes(object.kind) ? 'Tenancy' : 'Volumes',
    policy: rule,
    ...GRADES[severity],
    // The API server replaces half of a surrogate pair, as a Buffer does. Otherwise the Report would never seem current.
    message: Buffer.from(message.slice(0, MAX_MESSAGE_LENGTH)).toString(),
    resources: [{ ...object, fieldPath: field || undefined }],
  };
}
