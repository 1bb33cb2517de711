import { REPORT_CRDS } from '../../support/crds.ts';
import { paasNs } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { create } from '../../support/webhook.ts';
import { enableController, PAASGATE, webhookPaths } from './install.ts';
import type { NodeCluster } from './node-cluster.ts';
import { applyStray, emergency } from './removal.ts';
import { SLOW } from './workloads.ts';

export async function testEmergency(t, cluster: NodeCluster) {
  const paths = await webhookPaths(cluster);
  await emergency(cluster);
  await eventually(() => create(cluster, paasNs('default/slipped-in')));

  await create(cluster, ...REPORT_CRDS);

  await enableController(cluster, { audit: { enabled: true, schedule: '@yearly' } });
  await eventually(async () => (await applyStray(cluster)).stderr.includes('paasns-outside-hierarchy'));
  t.strictSame(await webhookPaths(cluster), paths, 'the webhooks are back, at the paths from before');

  await cluster.mustKubectl([...PAASGATE, 'create', 'job', '--from=cronjob/paasgate-audit', 'audit']);
  await cluster.mustKubectl([...PAASGATE, 'wait', '--for=condition=Complete', `--timeout=${SLOW}ms`, 'job/audit']);
  const { results } = await cluster.must('GET', '/apis/openreports.io/v1alpha1/namespaces/default/reports/paasgate');
  const stray = results.find(({ policy }) => policy === 'paasns-outside-hierarchy');
  t.match(stray, { result: 'fail', resources: [{ name: 'slipped-in' }] });
}
