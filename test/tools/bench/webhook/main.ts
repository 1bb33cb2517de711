// `make bench`. PARTS picks some of: throughput, end-to-end, flags, start, scale. It reads /proc, so it needs Linux.
import { cpus } from 'node:os';
import { startCluster } from '../../../support/cluster.ts';
import { installPaasCrds } from '../../../support/crds.ts';
import { create, startWebhook } from '../../../support/webhook.ts';
import { inParallel } from '../measure.ts';
import { startBareFastify, targetOf } from './contenders.ts';
import { compareEndToEnd, PEER_HOMES, POLICY_FLAGS } from './end-to-end.ts';
import { compareFlags } from './flags.ts';
import { peakMiB } from './load.ts';
import { startPeers } from './peers.ts';
import { appPod, boundClaim, homeOf, newPaasNs, STORAGE, tenantObjects } from './population.ts';
import { goal } from './report.ts';
import { compareScale } from './scale.ts';
import { compareThroughput } from './throughput.ts';
import { capture, paasNsWorkload, podWorkload, spread } from './workloads.ts';

const wants = (part: string) => process.env.PARTS?.includes(part) ?? true;
const TENANTS = 20;
console.log(`${cpus().length} x ${cpus()[0].model}, Node ${process.version}`);

const cluster = await startCluster({ flags: POLICY_FLAGS });
await installPaasCrds(cluster);
await create(cluster, ...STORAGE);

function addTenants(from: number, to: number) {
  const tenants = Array.from({ length: to - from }, (_, i) => from + i);
  return inParallel(tenants, (tenant) => create(cluster, ...tenantObjects(tenant)));
}

await addTenants(0, TENANTS);
const homes = Array.from({ length: TENANTS }, (_, tenant) => homeOf(tenant));
const manyClaims = Array.from({ length: 49 }, (_, i) => `data-${i}`);
await create(cluster, ...manyClaims.flatMap((name) => boundClaim(`${homes[0]}/${name}`)));
const [pod, paasNs, largePod] = await capture(cluster, [
  appPod(homes[0]),
  newPaasNs(homes[0]),
  appPod(homes[0], manyClaims, 1370),
]);

if (wants('throughput') || wants('end-to-end')) {
  const webhook = await startWebhook(cluster);
  const workloads = {
    pod: podWorkload(spread(pod, homes)),
    paasNs: paasNsWorkload(spread(paasNs, homes)),
    largePod: podWorkload([largePod]),
  };
  const peers = await startPeers([...homes, ...PEER_HOMES], workloads.pod);
  if (peers.targets.length === 0) console.log('GATEKEEPER and KYVERNO are not set, so no peer is measured.');
  const contenders = { paasgate: targetOf('paasgate', webhook), bare: await startBareFastify(), peers: peers.targets };
  if (wants('throughput')) await compareThroughput(contenders, workloads);
  if (wants('end-to-end')) await compareEndToEnd(cluster, webhook, contenders, TENANTS);
  await cluster.mustKubectl(['delete', 'validatingwebhookconfiguration,mutatingwebhookconfiguration', '--all']);
  process.kill(contenders.bare.pid, 'SIGKILL');
  await Promise.all([webhook.stop(), peers.stop()]);
}

if (wants('flags')) await compareFlags(cluster, podWorkload(spread(pod, homes)));

if (wants('scale')) await compareScale(cluster, { pod, paasNs });

if (wants('start')) {
  console.log('\n500 Paas, and 5,000 each of PaasNS, namespaces, claims and volumes, on the real API server');
  await addTenants(TENANTS, 500);
  const starts = [];
  for (let i = 0; i < 3; i++) {
    const { secondsToReady, program, stop } = await startWebhook(cluster);
    starts.push({ secondsToReady, peakMiB: peakMiB(program.child.pid!) });
    await stop();
  }
  goal('seconds until ready, slowest of 3', Math.max(...starts.map((run) => run.secondsToReady)), { atMost: 3 });
  goal('peak MiB', Math.max(...starts.map((run) => run.peakMiB)), { atMost: 256 });
}
await cluster.stop();
