import { audit, type AuditReport } from '../../report/audit/audit.ts';
import type { Dependent } from '../../report/audit/dependents.ts';
import { count, printable } from '../../common/text.ts';
import { warnOnly } from '../../policy/settings.ts';
import { withImageUsers } from '../image-lookups.ts';
import type { ReportOptions } from '../options.ts';
import { readSettings } from '../settings-file.ts';
import { describeObject, disclosed } from '../../report/finding.ts';
import { Snapshot } from '../../report/snapshot.ts';
import { connect } from '../connect.ts';
import { formatFinding, hasFailed, paint, summarize } from '../findings.ts';
import { writeReports } from './reports.ts';

export interface AuditOptions extends ReportOptions {
  namespace?: string[];
  webhookNamespace: string;
  warn?: boolean;
  writeReports?: boolean;
  output: 'text' | 'json';
}

export async function runAudit(options: AuditOptions): Promise<void> {
  const configured = await readSettings(options.config);
  const settings = options.warn ? warnOnly(configured) : configured;
  const { client, namespace } = connect(options);
  const { namespace: only, webhookNamespace } = options;
  const { snapshot, report } = await withImageUsers(options, settings.fsGroup, async (imageUser) => {
    const snapshot = new Snapshot(client, only ?? [namespace], only);
    return { snapshot, report: await audit(snapshot, settings, { only, webhookNamespace, imageUser }) };
  });
  const { coverage, inventory } = snapshot;
  if (options.writeReports) return writeReports(client, report, coverage.gaps);
  const absent = only?.find((name) => coverage.sees('namespaces', name) && !inventory.namespace(name));
  if (absent !== undefined) throw new Error(`the cluster has no namespace "${absent}"`);
  const shown = { ...report, findings: report.findings.map(disclosed) };
  console.log(options.output === 'json' ? JSON.stringify(shown, null, 2) : formatReport(shown));
  if (coverage.gaps.length > 0 && Object.values(report.seen).every((amount) => amount === 0)) {
    throw new Error('you may read nothing to audit there; name your own namespaces with --namespace');
  }
  if (hasFailed(report.findings, options.strict)) process.exitCode = 1;
}

function formatReport({ seen, findings, dependents }: AuditReport): string {
  const objects = `${seen.paas} Paas, ${seen.paasns} PaasNS, ${count(seen.claims, 'claim')} and ${count(seen.pods, 'Pod')}`;
  const conclusion = `Read ${objects}: ${summarize(findings)}, ${count(dependents.length, 'dependent workload')}.`;
  return [findings.map(formatFinding).join('\n'), dependents.map(formatDependent).join('\n'), conclusion]
    .filter(Boolean)
    .join('\n\n');
}

function formatDependent({ object, pods, fsGroups, command, advice }: Dependent): string {
  const subject = `${describeObject(object)}: fsGroup ${fsGroups.join(', ')}, now in ${count(pods, 'Pod')}`;
  return `${paint('green', 'depends on injection')} ${printable(subject)}\n    ${printable(command ?? advice ?? '')}`;
}
