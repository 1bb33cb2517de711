// Whether it stays flat as the cluster grows.
import { join } from 'node:path';
import { issueCertificate } from '../../../support/certificates.ts';
import type { Cluster } from '../../../support/cluster.ts';
import { agentFor, send } from '../../../support/https.ts';
import { eventually, freePort, root, start } from '../../../support/processes.ts';
import { startWebhook } from '../../../support/webhook.ts';
import { targetOf } from './contenders.ts';
import { AS_IN_A_POD, interleave, openLoad, peakMiB, type Sample } from './load.ts';
import { deepStack, homeOf } from './population.ts';
import { goal, table } from './report.ts';
import { paasNsWorkload, podWorkload, spread } from './workloads.ts';

const DEPTH = 1000;
const EVENTS_PER_SECOND = 400;

async function startOnGeneratedApi(cluster: Cluster, tenants: number) {
  const { ca, cert, key } = await issueCertificate(cluster.dir, `generated-${tenants}`);
  const port = await freePort();
  const args = [
    '--import=tsx',
    join(root, 'test/tools/bench/webhook/generated-api.ts'),
    port,
    tenants,
    DEPTH,
    cert,
    key,
  ];
  const api = start(process.execPath, args.map(String));
  const control = (path: string) =>
    send(`https://127.0.0.1:${port}${path}`, { agent: agentFor({ ca }), method: 'POST' });
  await api.until(() => control('/'));
  const webhook = await startWebhook(cluster, {
    env: AS_IN_A_POD,
    kubeconfig: cluster.kubeconfigFor({ token: 'none' }, `https://127.0.0.1:${port}`),
  });
  const homes = Array.from({ length: tenants }, (_, tenant) => homeOf(tenant));
  return {
    webhook,
    control,
    homes,
    target: targetOf(`${tenants} Paas`, webhook),
    stop: () => webhook.stop().then(() => api.stop()),
  };
}

export async function compareScale(cluster: Cluster, reviews: Record<'pod' | 'paasNs', object>) {
  const small = await startOnGeneratedApi(cluster, 500);
  const large = await startOnGeneratedApi(cluster, 5000);
  console.log('\n5,000 Paas, and 50,000 each of PaasNS, namespaces, claims and volumes, on a generated API');
  goal('seconds until ready', large.webhook.secondsToReady, { atMost: 20 });

  const pods = ({ target, homes }) => openLoad(target, podWorkload(spread(reviews.pod, homes)));
  const paasNs = ({ target, homes }) => openLoad(target, paasNsWorkload(spread(reviews.paasNs, homes)));
  const [largePods, largePaasNs] = [await pods(large), await paasNs(large)];
  const churning = async (seconds: number) => {
    await large.control(`/churn?perSecond=${EVENTS_PER_SECOND}`);
    return largePaasNs(seconds).finally(() => large.control('/churn?perSecond=0'));
  };
  const [deep, busy] = [`PaasNS, stacked ${DEPTH} deep`, `PaasNS, beside ${EVENTS_PER_SECOND} events a second`];
  const results = await interleave({
    'Pod, 500 Paas': await pods(small),
    Pod: largePods,
    'PaasNS, 500 Paas': await paasNs(small),
    PaasNS: largePaasNs,
    [deep]: await paasNs({ ...large, homes: [deepStack(DEPTH).top] }),
    [busy]: churning,
  });

  // During a relist the cache is not trusted, so answers come from live reads, whose rate is limited.
  const lists = () => large.webhook.metric('paasgate_cache_lists_total');
  const kinds = await lists();
  async function duringRelist(run: (seconds: number) => Promise<Sample>) {
    const before = await lists();
    await large.control('/expire');
    const sample = await run(2);
    await eventually(async () => (await lists()) === before + kinds, 60_000);
    return sample;
  }
  const paced = await duringRelist(await openLoad(large.target, podWorkload(spread(reviews.pod, large.homes)), 4, 40));
  const flooded = await duringRelist(largePods);
  table('5,000 Paas unless it says otherwise', {
    ...results,
    'Pod, paced, during a relist': paced,
    'Pod, flat out, during a relist': flooded,
  });
  for (const kind of ['Pod', 'PaasNS']) {
    goal(
      `${kind} throughput over that with 500 Paas`,
      results[kind].perSecond / results[`${kind}, 500 Paas`].perSecond,
      { atLeast: 0.9 },
    );
  }
  for (const name of [deep, busy])
    goal(`${name}: p99 over the plain one`, results[name].p99 / results.PaasNS.p99, { atMost: 2 });
  goal('p99 during a relist, paced, in ms', paced.p99, { atMost: 50 });
  goal('p99 during a relist, flat out, in ms', flooded.p99, { atMost: 50 });
  goal('peak MiB, relist included', peakMiB(large.target.pid), { atMost: 256 });
  await Promise.all([small.stop(), large.stop()]);
}
