import { relative } from 'node:path';
import type { CheckReport, WorkloadReport } from '../../report/check/check.ts';
import type { VolumePrediction } from '../../report/check/predictions.ts';
import { groupBy } from '../../common/group-by.ts';
import { count, printable } from '../../common/text.ts';
import { STDIN } from '../../report/files/read.ts';
import { describeObject, type ReportedFinding } from '../../report/finding.ts';
import { describePlace, describeSubject, formatFinding, formatHeading, paint, summarize } from '../findings.ts';

const ACTIONS: Record<VolumePrediction['action'], string> = {
  walk: 'takes a group',
  delegate: 'takes a group',
  maybe: 'may take a group',
  ignore: 'ignores a group',
  unknown: 'not checked',
};

export function formatReport(report: CheckReport, { verbose = false }: { verbose?: boolean }): string {
  const findingsOn = groupBy(report.findings, ({ object }) => object);
  const workloads = report.workloads.flatMap((workload) => {
    const isRepeated = findingsOn.get(workload.object)?.some(({ rule }) => rule === workload.outcome);
    if (!verbose && (isRepeated || !needsLook(workload))) return [];
    return formatWorkload(isRepeated ? { ...workload, reason: 'see its finding below' } : workload);
  });
  const sections = [workloads, formatFindings(report.findings), [conclusion(report)]];
  return sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n');
}

/** Whether a workload is printed without --verbose. The other outcomes have a finding, or need no action. */
function needsLook({ mutated, outcome }: WorkloadReport): boolean {
  return mutated === true || outcome === 'may-run-as-root';
}

/** One missing fact or one renderer may stand behind many findings. It is named once, below all of their places. */
function formatFindings(findings: readonly ReportedFinding[]): string[] {
  const groups = groupBy(findings, (finding) => (finding.severity === 'not-checked' ? finding.message : finding));
  return [...groups.values()].map((group) => {
    const lines = group.map((finding, index) => (index < group.length - 1 ? formatHeading : formatFinding)(finding));
    return lines.join('\n');
  });
}

function formatWorkload(workload: WorkloadReport): string {
  const { object, pod, outcome, fsGroup, fsGroupChangePolicy, reason, volumes, assumes } = workload;
  const group =
    fsGroup === undefined ? 'no fsGroup' : `fsGroup ${fsGroup}${fsGroupChangePolicy ? `, ${fsGroupChangePolicy}` : ''}`;
  const verdict =
    outcome === 'not-checked'
      ? paint('cyan', 'fsGroup not known')
      : paint(fsGroup === undefined ? 'dim' : 'green', group);
  const subject = printable(describeObject(object) + (pod ? `, Pod ${pod}` : ''));
  const details = [
    `${outcome}: ${reason}`,
    ...volumes.map(
      (volume) =>
        `volume ${volume.name} ${ACTIONS[volume.action]}${volume.action === 'unknown' ? '' : `: ${volume.reason}`}`,
    ),
    ...(assumes.length > 0 ? [`assuming that ${assumes.join(', and that ')}`] : []),
  ];
  const heading = `${paint('bold', describePlace(workload))}${subject}: ${verdict}`;
  return [heading, ...details.map(printable)].join('\n    ');
}

function conclusion({ objects, passedOver, findings, errors, facts }: CheckReport): string {
  const skipped = passedOver > 0 ? ` (${passedOver} of other kinds passed over)` : '';
  const unread = errors.length > 0 ? `, ${errors.length} unreadable` : '';
  const basis = facts === 'files' ? 'by the files alone' : 'on top of the cluster';
  return `Checked ${count(objects, 'object')} ${basis}${skipped}: ${summarize(findings)}${unread}.`;
}

/** GitHub Actions' workflow commands, which become annotations on a pull request. */
export function formatAnnotations(report: CheckReport, { strict = false }: { strict?: boolean }): string {
  const levels = { violation: 'error', warning: 'warning', 'not-checked': strict ? 'error' : 'notice' };
  return [
    ...report.errors.map((error) => annotation('error', error, 'unreadable', error.message)),
    ...report.findings.map((finding) => {
      const text = [describeSubject(finding), finding.message].filter(Boolean).join(': ');
      return annotation(levels[finding.severity], finding, finding.rule, text);
    }),
    conclusion(report),
  ].join('\n');
}

function annotation(
  level: string,
  { file, line }: { file?: string; line?: number },
  rule: string,
  text: string,
): string {
  const escape = (value: string, special: RegExp): string => printable(value).replace(special, encodeURIComponent);
  // GitHub finds a file only by its path from the root of the repository.
  const path = file === undefined || file === STDIN ? undefined : relative(process.env.GITHUB_WORKSPACE ?? '', file);
  const properties = Object.entries({ file: path, line: path && line, title: `paasgate ${rule}` })
    .filter(([, value]) => value)
    .map(([key, value]) => `${key}=${escape(String(value), /[%:,]/g)}`);
  return `::${level} ${properties.join()}::${escape(text, /%/g)}`;
}
