// Rival claims on one name, and PaasNS objects that together close a loop, through the real API server. PAIRS=number sets how many races are run.
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { RESERVED_MS } from '../../src/policy/tenancy/ledger.ts';
import { startApiProxy } from '../support/api-proxy.ts';
import { startCluster } from '../support/cluster.ts';
import { installPaasCrds } from '../support/crds.ts';
import { namespace, paas, paasNs, pathOf, review } from '../support/objects.ts';
import { eventually } from '../support/processes.ts';
import { startReplicas } from '../support/replicas.ts';
import { verdictOn } from '../support/verdicts.ts';
import { create, register, startWebhook } from '../support/webhook.ts';

const PAIRS = Number(process.env.PAIRS ?? 10);
const CLAIMED = 'namespace-already-claimed';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/paasgate-system/leases';
const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
const patiently = () => ({ timeoutSeconds: Number(process.env.WEBHOOK_TIMEOUT ?? 30) });

const cluster = await startCluster();
await installPaasCrds(cluster);
for (const name of ['two', 'two-b', 'one', 'one-b', 'lag', 'lag-b', 'past', 'past-b'])
  await create(cluster, paas(name, { namespaces: ['home'] }), namespace(`${name}-home`, name));
const proxy = await startApiProxy(cluster);
const settings = { fsGroup: { mode: 'off' } };
const service = await startReplicas(cluster, { settings, kubeconfig: proxy.kubeconfig });
t.teardown(() => Promise.all([service.stop(), proxy.stop(), cluster.stop()]));
await register(cluster, service, patiently);

const store = (object) => verdictOn(cluster, object, '');
const leases = async () => (await cluster.must('GET', LEASES)).items;
/** No review waits for a watch, an Event or the sweep of Leases. */
const awaitedCalls = () => proxy.calls.filter(({ url, isWatch }) => !isWatch && !/\/events|\?labelSelector/.test(url));
const listsOfAllPaasNs = () => awaitedCalls().filter(({ url }) => url.includes('v1alpha2/paasns?'));

/** Each kind of race between the Paas `p` and the Paas whose names begin with `p-`. */
async function race(t, p: string) {
  const kinds = {
    'two PaasNS': (i) => [paasNs(`${p}-home/b-c${i}`), paasNs(`${p}-b-home/c${i}`)],
    'two new Paas that share several names': (i) => [
      paas(`${p}-p${i}`, { namespaces: ['q-x', 'q-y', 'q-z'] }),
      paas(`${p}-p${i}-q`, { namespaces: ['z', 'y', 'x'] }),
    ],
    'a PaasNS and a new Paas with a longer name': (i) => [
      paasNs(`${p}-home/n${i}-x`),
      paas(`${p}-n${i}`, { namespaces: ['x'] }),
    ],
    'a PaasNS and a new Paas with a shorter name': (i) => [
      paasNs(`${p}-s${i}-b-home/x`),
      paas(`${p}-s${i}`, { namespaces: ['b-x'] }),
    ],
  };
  const longer = times(PAIRS, (i) => `${p}-s${i}-b`);
  await Promise.all(
    longer.map((name) => create(cluster, paas(name, { namespaces: ['home'] }), namespace(`${name}-home`, name))),
  );
  for (const [kind, pairOf] of Object.entries(kinds)) {
    const verdicts = await Promise.all(times(PAIRS, (i) => Promise.all(pairOf(i).map(store))));
    const outcomes = verdicts.map((pair) =>
      pair
        .map((verdict) => verdict.split(',')[0])
        .sort()
        .join(),
    );
    t.strictSame([...new Set(outcomes)], [`allowed,${CLAIMED}`], kind);
  }
}

/** Rings of PaasNS objects, all sent at once. Each asks for the namespace of the next. */
async function closeRings(t, p: string) {
  const rings = [2, 3].flatMap((size) => times(PAIRS / 2, (i) => times(size, (step) => `r${size}n${i}s${step}`)));
  await create(cluster, paas(p, { namespaces: rings.flat() }));
  await Promise.all(rings.flat().map((name) => create(cluster, namespace(`${p}-${name}`, p))));
  const links = rings.map((ring) => ring.map((home, step) => paasNs(`${p}-${home}/${ring.at(step - 1)}`)));
  const verdicts = await Promise.all(links.map((ring) => Promise.all(ring.map(store))));
  t.strictSame(
    verdicts.map((ring) => ring.filter((verdict) => !verdict.startsWith('allowed'))),
    rings.map(() => ['paasns-loop']),
    'of each ring, all but one pass',
  );
}

t.test('nothing is reserved for a dry run, a denial, or a name that can have no rival', async (t) => {
  t.equal(await verdictOn(cluster, paasNs('two-home/b-dry')), 'allowed');
  t.equal(await store(paasNs('two-home/b-denied', { groups: ['nobody'] })), 'unknown-group');
  proxy.calls.length = 0;
  t.equal(await store(paasNs('two-home/plain')), 'allowed');
  t.strictSame(awaitedCalls(), [], 'and that name needs no call');
  t.strictSame(await leases(), []);
});

t.test('a name that may have a rival costs two calls', async (t) => {
  proxy.calls.length = 0;
  t.equal(await store(paasNs('two-home/b-first')), 'allowed');
  t.strictSame(
    awaitedCalls().map(({ method }) => method),
    ['GET', 'POST'],
  );
});

t.test('a denial for a name whose namespace is not made yet needs no list of all PaasNS', async (t) => {
  for (const replica of service.replicas)
    await eventually(async () => (await replica.metric('paasgate_cache_objects', { resource: 'paasns' })) === 2);
  proxy.calls.length = 0;
  t.equal(await store(paasNs('two-b-home/first')), CLAIMED);
  t.strictSame(listsOfAllPaasNs(), []);
});

t.test('on two replicas, exactly one of two rivals passes', async (t) => {
  await race(t, 'two');
  for (const replica of service.replicas)
    t.ok(
      replica.logs().some(({ rules }) => rules?.includes(CLAIMED)),
      'each replica has denied some',
    );
});

t.test('on two replicas, no PaasNS objects of one Paas close a loop together', (t) => closeRings(t, 'ring'));

t.test('a batch of second claims that closes no loop passes', async (t) => {
  const names = times(60, (i) => `n${i}`);
  await create(cluster, paas('move', { namespaces: ['home', ...names] }), namespace('move-home', 'move'));
  const verdicts = await Promise.all(names.map((name) => store(paasNs(`move-home/${name}`))));
  t.strictSame(
    verdicts.filter((verdict) => !verdict.startsWith('allowed')),
    [],
  );
});

t.test("a name that a rival's batch may have had needs no list of all PaasNS", async (t) => {
  const time = Date.now() - RESERVED_MS;
  const annotations = { 'paasgate.io/ledger': `past-b/* ${time}\npast-b/@home ${time}` };
  await cluster.must('POST', LEASES, { metadata: { name: 'namespaces-past', annotations } });
  proxy.calls.length = 0;
  t.equal(await store(paasNs('past-home/b-x')), 'allowed');
  t.match(
    awaitedCalls().filter(({ url }) => url.includes('/paasns')),
    { length: 1, 0: { url: '/namespaces/past-b-home/paasns?fieldSelector=metadata.name%3Dx' } },
  );
});

t.test('with caches that see no change', async (t) => {
  await create(
    cluster,
    paas('knot', { namespaces: ['a', 'b'] }),
    namespace('knot-a', 'knot'),
    namespace('knot-b', 'knot'),
  );
  const replicas = await Promise.all(times(2, () => startWebhook(cluster, { settings, kubeconfig: proxy.kubeconfig })));
  t.teardown(() => Promise.all(replicas.map((replica) => replica.stop())));
  await register(cluster, replicas[0], patiently);
  proxy.stallWatches();
  /** A review that the second replica answers, and that no API server follows up. */
  async function askSecond(object, request = {}) {
    const { response } = (await replicas[1].post('/validate', review(object, request))).body;
    return response.allowed ? 'allowed' : response.status.message;
  }

  t.equal(await askSecond(paasNs('lag-home/b-failed')), 'allowed');
  t.equal(await store(paasNs('lag-b-home/failed')), CLAIMED, 'a request in flight holds its name');
  t.equal(await verdictOn(cluster, paasNs('lag-b-home/failed')), CLAIMED, 'as a dry run tells');
  t.equal(await store(paasNs('lag-home/b-stored')), 'allowed');
  t.equal(await store(paas('lag-new', { namespaces: ['x'] })), 'allowed');
  await create(cluster, paasNs('lag-home/upper'), namespace('lag-upper', 'lag'), paasNs('lag-upper/b-deep'));
  const rivals = [paasNs('lag-b-home/stored'), paasNs('lag-home/new-x'), paasNs('lag-b-home/deep')];
  for (const rival of rivals) t.match(await askSecond(rival), /already claimed.* free within 10 seconds/);

  t.equal(await askSecond(paasNs('knot-a/b')), 'allowed');
  t.equal(await store(paasNs('knot-b/a')), 'paasns-loop', 'a request in flight counts as half of a loop');
  t.equal(await askSecond(paasNs('knot-a/b')), 'allowed', 'and one that was denied does not');

  await sleep(RESERVED_MS);
  t.match(await store(paasNs('knot-b/a')), /^allowed/, 'nor does one that failed');
  t.equal(await store(paasNs('lag-b-home/failed')), 'allowed', 'a request that failed has freed its name');
  for (const rival of rivals) t.match(await askSecond(rival), /already claimed by another Paas. Choose another name.$/);
  await cluster.must('DELETE', pathOf(paas('lag-new')));
  t.equal(await askSecond(rivals[1]), 'allowed', 'and so has a Paas that was deleted');
});

t.test('where no Lease can be stored, one replica is still right', async (t) => {
  const webhook = await startWebhook(cluster, { settings, env: { POD_NAMESPACE: 'nowhere' } });
  t.teardown(() => webhook.stop());
  await register(cluster, webhook, patiently);
  await race(t, 'one');
  await closeRings(t, 'solo');
  t.match(webhook.program.output.stderr, 'cannot store a reservation');
});
