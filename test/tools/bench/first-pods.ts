// `make bench-first-pods`: bursts of first Pods through the real API server. It reads /proc, so it needs Linux.
import pMap from 'p-map';
import { startCluster } from '../../support/cluster.ts';
import { claim, namespace, pod } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { admit, installPolicies } from '../../support/storage.ts';
import { STORAGE } from '../../support/verdicts.ts';
import { create, register, startWebhook } from '../../support/webhook.ts';
import { AS_IN_A_POD, peakMiB } from './webhook/load.ts';
import { goal, table } from './webhook/report.ts';

const PODS = Number(process.env.PODS ?? 2000);
const AT_ONCE = 500;
const range = (length: number) => Array.from({ length }, (_, index) => index);

const rows = {};
for (const namespaces of [1, PODS / 2]) {
  // A cluster each, so that neither burst is measured with the other's Pods in the cache.
  const cluster = await startCluster();
  await create(cluster, ...STORAGE);
  await installPolicies(cluster);
  const homeOf = (index: number) => `team-${index % namespaces}`;
  const objects = [
    range(namespaces).map((index) => namespace(homeOf(index))),
    range(PODS).map((index) => claim(`${homeOf(index)}/c${index}`, { storageClassName: 'file' })),
  ];
  for (const some of objects) await pMap(some, (object) => create(cluster, object), { concurrency: 32 });
  const webhook = await startWebhook(cluster, { env: AS_IN_A_POD });
  await register(cluster, webhook);

  const startedAt = performance.now();
  const seconds = () => (performance.now() - startedAt) / 1000;
  const answers = await pMap(range(PODS), (index) => admit(cluster, pod(`${homeOf(index)}/p${index}`, [`c${index}`])), {
    concurrency: AT_ONCE,
  });
  const admittedAfter = seconds();
  for (const reason of new Set(answers.flatMap(({ fsGroup, reason }) => (fsGroup ? [] : reason))))
    console.log(`No group: ${reason}`);
  await eventually(async () => (await webhook.metric('paasgate_records_due')) === 0, 120_000);
  const recordedAfter = seconds();
  const { items } = await cluster.must('GET', '/api/v1/persistentvolumeclaims');
  rows[`${namespaces} namespaces`] = {
    groups: answers.filter(({ fsGroup }) => fsGroup === 65532).length,
    records: items.filter(({ metadata }) => metadata.annotations?.['paasgate.io/fs-group']).length,
    admittedAfter,
    recordedAfter,
    readsPerPod: (await webhook.metric('paasgate_live_reads_total')) / PODS,
    peakMiB: peakMiB(webhook.program.child.pid),
  };
  await webhook.stop();
  await cluster.stop();
}

table(`${PODS} first Pods, ${AT_ONCE} at a time`, rows);
for (const [name, row] of Object.entries(rows)) {
  goal(`${name}: groups`, row.groups, { atLeast: PODS });
  goal(`${name}: records`, row.records, { atLeast: PODS });
  goal(`${name}: peak MiB`, row.peakMiB, { atMost: 150 });
}
const [crowded, spread] = Object.values(rows);
goal(
  'reads for a Pod among all the others, over those for one in a namespace of two',
  crowded.readsPerPod / spread.readsPerPod,
  { atMost: 1 },
);
