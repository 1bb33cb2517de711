import { relative } from 'node:path';
import type { CheckReport, WorkloadReport } from '../../report/check/check.ts';
import type { VolumePrediction } from '../../report/check/predictions.ts';
import { count, printable } from '../../common/text.ts';
import { STDIN } from '../../report/files/read.ts';
import { describeObject } from '../../report/finding.ts';
import { describePlace, describeSubject, formatFinding, paint, summarize } from '../findings.ts';

const ACTIONS: Record<VolumePrediction['action'], string> = {
  walk: 'takes a group',
  delegate: 'takes a group',
  maybe: 'may take a group',
  ignore: 'ignores a group',
  unknown: 'not checked',
};

export function formatReport(report: CheckReport): string {
  const warnings = new Map(
    report.findings
      .filter(({ severity }) => severity === 'warning')
      .reverse()
      .map(({ object, message }) => [object, message]),
  );
  const workloads = report.workloads.map((workload) => {
    const isRepeated = warnings.get(workload.object)?.includes(workload.reason);
    return formatWorkload(isRepeated ? { ...workload, reason: 'see its warning below' } : workload);
  });
  const sections = [workloads, report.findings.map(formatFinding), [conclusion(report)]];
  return sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n');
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
    ...volumes.map((volume) => `volume ${volume.name} ${ACTIONS[volume.action]}: ${volume.reason}`),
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
export function formatAnnotations(report: CheckReport, strict = false): string {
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
