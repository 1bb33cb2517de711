import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { eventually } from '../../support/processes.ts';
import { register, startWebhook } from '../../support/webhook.ts';

/** etcd, an API server with the trial CRDs, and paasgate in its write path. All of it goes when the process exits. */
export async function startPlayground() {
  console.log('Starting etcd, kube-apiserver and paasgate on loopback...');
  const cluster = await startCluster();
  await installPaasCrds(cluster);
  const webhook = await startWebhook(cluster);
  await register(cluster, webhook);
  await eventually(async () => (await cluster.request('GET', '/api/v1/namespaces/default')).status === 200);
  return { cluster, webhook, stop: () => webhook.stop().then(cluster.stop) };
}
