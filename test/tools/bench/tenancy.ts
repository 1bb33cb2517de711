// `make bench-tenancy`: batches, and the cost of a rival among 200 and among 50,000 PaasNS, on real API servers.
import { strictEqual } from 'node:assert';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { RESERVED_MS } from '../../../src/policy/tenancy/ledger.ts';
import { rawAccess } from '../../node-age/support.ts';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { startEtcd } from '../../support/etcd.ts';
import { GROUP, namespace, paas, paasNs } from '../../support/objects.ts';
import { verdictOn } from '../../support/verdicts.ts';
import { create, register, startWebhook } from '../../support/webhook.ts';
import { goal, table } from './webhook/report.ts';

const SIZES = [200, 50_000];
const TURNS = 51;
const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));

/** The PaasNS objects go straight into etcd, since the API server would take minutes. */
async function startWith(size: number) {
  const etcd = await startEtcd();
  const raw = await rawAccess(etcd);
  const plant = ({ metadata, ...object }) => {
    const stored = { ...object, metadata: { ...metadata, uid: randomUUID() } };
    const key = `/registry/${GROUP}/paasns/${metadata.namespace}/${metadata.name}`;
    return raw.put(key, Buffer.from(JSON.stringify(stored)));
  };
  const others = times(size, (i) => paasNs(`other${Math.floor(i / 10)}-home/n${i % 10}`));
  await pMap(others, plant, { concurrency: 64 });
  raw.close();
  const cluster = await startCluster({ etcd });
  await installPaasCrds(cluster);
  for (const name of ['team', 'team-a', 'pair', 'pair-a'])
    await create(cluster, paas(name, { namespaces: ['home'] }), namespace(`${name}-home`, name));
  await create(cluster, paasNs('pair-a-home/taken'));
  const webhook = await startWebhook(cluster, { settings: { fsGroup: { mode: 'off' } } });
  await register(cluster, webhook);
  console.log(`A cluster with ${size} PaasNS is ready after ${Math.round(performance.now() / 1000)} s.`);
  return {
    store: (object) => verdictOn(cluster, object, ''),
    stop: () => Promise.all([webhook.stop(), cluster.stop(), etcd.stop()]),
  };
}

const clusters = [];
for (const size of SIZES) clusters.push(await startWith(size));

const BATCHES = {
  '300 new Paas': times(300, (i) => paas(`team-new${i}`, { namespaces: ['dev', 'prod'] })),
  '1,000 PaasNS in team-a, beside team': times(1000, (i) => paasNs(`team-a-home/n${i}`)),
};
const batches = {};
for (const [name, objects] of Object.entries(BATCHES)) {
  const startedAt = performance.now();
  const verdicts = await Promise.all(objects.map(clusters[1].store));
  const refused = verdicts.filter((verdict) => verdict !== 'allowed').length;
  batches[name] = { seconds: (performance.now() - startedAt) / 1000, refused };
}
table('All at once, among 50,000 PaasNS', batches);
// Once more than 100 entries of one Paas have expired, the ledger no longer tells which names those were.
await Promise.all(clusters.flatMap(({ store }) => times(101, (i) => store(paasNs(`team-a-home/m${i}`)))));
await sleep(RESERVED_MS);

const WRITES = {
  'no rival': [(i) => paasNs(`pair-home/plain${i}`), 'allowed'],
  'a rival, and the name is free': [(i) => paasNs(`pair-home/a-free${i}`), 'allowed'],
  'a rival has the name': [() => paasNs('pair-home/a-taken'), 'namespace-already-claimed'],
  "after a rival's batch": [(i) => paasNs(`team-home/a-late${i}`), 'allowed'],
};
const samples = Object.fromEntries(Object.keys(WRITES).map((name) => [name, SIZES.map(() => [])]));
for (let turn = 0; turn < TURNS; turn++) {
  for (const [name, [objectOf, expected]] of Object.entries(WRITES)) {
    for (const [index, { store }] of clusters.entries()) {
      const startedAt = performance.now();
      strictEqual(await store(objectOf(turn)), expected);
      samples[name][index].push(performance.now() - startedAt);
    }
  }
}
await Promise.all(clusters.map(({ stop }) => stop()));

const medians = Object.entries(samples).map(([name, bySize]) => {
  const [small, large] = bySize.map((all) => all.sort((a, b) => a - b)[TURNS >> 1]);
  return [name, { 'among 200': small, 'among 50,000': large, ratio: large / small }] as const;
});
table('A stored PaasNS, in ms', Object.fromEntries(medians));
for (const [name, { refused }] of Object.entries(batches)) goal(`${name}: refused`, refused, { atMost: 0 });
for (const [name, { ratio }] of medians) goal(`${name}: among 50,000 over among 200`, ratio, { atMost: 1.25 });
