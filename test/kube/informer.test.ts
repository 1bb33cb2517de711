import { pino } from 'pino';
import t from 'tap';
import { Client } from '../../src/kube/client.ts';
import { loadCredentials } from '../../src/kube/credentials.ts';
import { Informer } from '../../src/kube/informer.ts';
import { Store } from '../../src/kube/store.ts';
import { startApiProxy } from '../support/api-proxy.ts';
import { startCluster } from '../support/cluster.ts';
import { agentFor, send } from '../support/https.ts';
import { claim, namespace, pathOf } from '../support/objects.ts';
import { eventually } from '../support/processes.ts';
import { create } from '../support/webhook.ts';

// Without its watch cache, the API server has only the history that etcd has.
const cluster = await startCluster({ flags: ['--watch-cache=false'] });
t.teardown(cluster.stop);
t.jobs = 10;
const TIMING = { watchSeconds: 1, graceMs: 3000, absentMs: 200 };

/** An informer of the claims in a namespace of its own, which holds `stays` and `goes`, behind a proxy of its own. */
async function setUp(t, home: string, fault = () => undefined) {
  await create(cluster, namespace(home), claim(`${home}/stays`), claim(`${home}/goes`));
  const proxy = await (proxies = proxies.then(() => startApiProxy(cluster)));
  proxy.fault = fault;
  const client = new Client(loadCredentials({ kubeconfig: proxy.kubeconfig }), TIMING.graceMs);
  const plural = `namespaces/${home}/persistentvolumeclaims`;
  const kind = { group: '', versions: ['v1'], plural, read: ({ metadata }) => ({ name: metadata.name }) };
  const informer = new Informer(client, kind, new Store(), pino({ enabled: false }), TIMING);
  const over = new AbortController();
  const running = informer.run(over.signal);
  t.teardown(async () => {
    over.abort();
    await running;
    proxy.stop();
  });
  await eventually(() => informer.isCurrent && proxy.calls.some(({ isWatch }) => isWatch));
  return {
    client,
    proxy,
    informer,
    async change() {
      await cluster.must('DELETE', pathOf(claim(`${home}/goes`)));
      return (await create(cluster, claim(`${home}/comes`)))[0].metadata.resourceVersion;
    },
    /** What it holds at the moment when it first calls itself current after a failure. */
    async recovered() {
      await eventually(() => informer.failures > 0 && informer.isCurrent);
      return informer.store.values().map(({ name }) => name);
    },
  };
}
// They share a CA's folder, so one is made at a time.
let proxies: Promise<unknown> = Promise.resolve();
const CHANGED = ['stays', 'comes'];
let resumed: () => void;
const hasResumed = new Promise<void>((resolve) => (resumed = resolve));

t.test('a watch that is cut goes on from where it was', async (t) => {
  t.teardown(resumed);
  const { proxy, informer, change, recovered } = await setUp(t, 'cut');
  proxy.cut(() => 500);
  await eventually(() => !informer.isCurrent);
  await change();
  proxy.heal();
  t.strictSame(await recovered(), CHANGED);
  t.equal(informer.lists, 1, 'with no new list');
});

t.test('after a compaction it lists again, and finds the deletion that it missed', async (t) => {
  await hasResumed;
  const { proxy, informer, change, recovered } = await setUp(t, 'compacted');
  proxy.cut(() => 500);
  const revision = await change();
  const agent = agentFor(cluster.etcd.client);
  t.teardown(() => agent.destroy());
  const compaction = await send(`${cluster.etcd.endpoints[0]}/v3/kv/compaction`, { agent, body: { revision } });
  t.equal(compaction.status, 200);
  proxy.heal();
  t.strictSame(await recovered(), CHANGED);
  t.equal(informer.lists, 2);
});

t.test('a position in the future, as after a restore of etcd, is given up', async (t) => {
  const { proxy, informer, change, recovered } = await setUp(t, 'restored');
  proxy.cut(() => 500);
  await eventually(() => !informer.isCurrent);
  informer.position.resourceVersion = '1000000';
  await change();
  proxy.heal();
  t.strictSame(await recovered(), CHANGED);
});

t.test('a silent watch is given up, and the idle connections beside it', async (t) => {
  const { client, proxy, informer, change, recovered } = await setUp(t, 'silent');
  await Promise.all(Array.from({ length: 20 }, () => client.call('/version')));
  proxy.silence();
  await change();
  t.strictSame(await recovered(), CHANGED);
  t.ok(informer.failures < 5, `after ${informer.failures} failures, not one for each dead connection`);
});

t.test('a list that gets no answer is tried again', async (t) => {
  let calls = 0;
  const { informer } = await setUp(t, 'hung', () => (calls++ === 0 ? 'hang' : undefined));
  t.equal(informer.store.size, 2);
});

for (const [status, shortestMs] of [
  [500, 100 + 200 + 400 + 800],
  [429, 4 * 1000],
]) {
  t.test(`it backs off from a ${status}`, async (t) => {
    const { proxy, change, recovered } = await setUp(t, `answers-${status}`);
    const times = [];
    proxy.cut(() => times.push(performance.now()) && status);
    await change();
    await eventually(() => times.length >= 5);
    t.ok(times[4] - times[0] > shortestMs - 10, `five calls took ${Math.round(times[4] - times[0])} ms`);
    proxy.heal();
    t.strictSame(await recovered(), CHANGED);
  });
}
