import { count } from '../../common/text.ts';
import { reconcileReports } from '../../controllers/reports/reconciler.ts';
import type { Client } from '../../kube/client.ts';
import type { AuditReport } from '../../report/audit/audit.ts';
import { summarize } from '../findings.ts';

const MAX_NAMED_FAILURES = 20;

/** Findings are no failure here, or a Job would run again for each of them. */
export async function writeReports(client: Client, { findings }: AuditReport, gaps: string[]): Promise<void> {
  if (gaps.length > 0) {
    throw new Error(['no Report was changed, since a partial audit would remove true findings:', ...gaps].join('\n'));
  }
  const onObjects = findings.flatMap(({ object, ...finding }) => (object ? { ...finding, object } : []));
  const { written, removed, unchanged, failures } = await reconcileReports(client, onObjects);
  console.log(`${summarize(findings)}. Reports: ${written} written, ${removed} removed, ${unchanged} unchanged.`);
  if (failures.length > 0) {
    const heading = `cannot update ${count(failures.length, 'Report')}:`;
    throw new Error([heading, ...failures.sort().slice(0, MAX_NAMED_FAILURES)].join('\n'));
  }
}
