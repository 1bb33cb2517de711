import t from 'tap';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds, removePaasCrds } from '../../support/crds.ts';
import { claim, namespace, paas, paasNs, pathOf, persistentVolume, pod, review } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { create, register, startWebhook } from '../../support/webhook.ts';
import { startApiProxy } from '../../support/api-proxy.ts';
import { createTenant, STORAGE, untilCurrent, verdictOn } from '../../support/verdicts.ts';

const cluster = await startCluster();
await installPaasCrds(cluster);
await create(cluster, ...STORAGE);
await createTenant(cluster, 'team');
await create(cluster, paasNs('team-app/first'), paasNs('team-app/second'));
const bound = claim('team-app/bound', { group: 2000, storageClassName: 'file', volumeName: 'bound' });
await create(cluster, bound, persistentVolume('bound', { driver: 'file.test', claimRef: bound.metadata }));
const proxy = await startApiProxy(cluster);
proxy.fault = () => 500;
const webhook = await startWebhook(cluster, { kubeconfig: proxy.kubeconfig, ready: false });
t.teardown(() => Promise.all([webhook.stop(), proxy.stop(), cluster.stop()]));
await register(cluster, webhook);
await create(cluster, namespace('team-first', 'team'), namespace('team-second', 'team'));

const verdicts = (...objects) => Promise.all(objects.map((object) => verdictOn(cluster, object)));
const probes = () => Promise.all(['/healthz', '/readyz'].map(async (path) => (await webhook.status(path)).status));
const untilNoneIsCurrent = () => eventually(async () => (await webhook.metric('paasgate_cache_current')) === 0);
const readsOf = (resource: string) => webhook.metric('paasgate_live_reads_total', { resource });
const [good, bad, app] = [paasNs('team-app/x'), paasNs('default/x'), pod('team-app/app', ['data'])];

t.test('it is not ready, and does not guess, until the first lists are in', async (t) => {
  t.strictSame(await probes(), [200, 503]);
  t.strictSame(await verdicts(good, bad, app), ['unavailable', 'unavailable', 'unchecked']);
  proxy.heal();
  await untilCurrent(webhook);
  t.strictSame(await probes(), [200, 200]);
  t.strictSame(await verdicts(good, bad, app), ['allowed', 'paasns-outside-hierarchy', '2000']);
});

t.test('while watches fail, live reads give the verdicts', async (t) => {
  proxy.cut(({ isWatch }) => (isWatch ? 429 : undefined));
  await untilNoneIsCurrent();
  await cluster.must('DELETE', pathOf(paasNs('team-app/first')));
  await cluster.must('PATCH', pathOf(paas('team')), { spec: { groups: { ops: {} } } });
  await cluster.must('PATCH', pathOf(claim('team-app/data')), claim('team-app/data', { group: 3000 }));
  t.strictSame(await verdicts(paasNs('team-first/x'), paasNs('team-app/x', { groups: ['ops'] }), app), [
    'paasns-outside-hierarchy',
    'allowed',
    '3000',
  ]);
});

t.test("meanwhile a Pod gets its claim's group from a read of the claim, and never from the stale copy", async (t) => {
  const reads = () => Promise.all(['namespaces', 'persistentvolumes'].map(readsOf));
  const setGroup = (group: string | null) =>
    cluster.must('PATCH', pathOf(bound), { metadata: { annotations: { 'paasgate.io/fs-group': group } } });
  const [user, before] = [pod('team-app/user', ['bound']), await reads()];
  await setGroup('4000');
  t.strictSame(await verdicts(user), ['4000']);
  t.strictSame(await reads(), before, 'its namespace and its volume are not read');
  await setGroup(null);
  t.strictSame(await verdicts(user), ['no group']);
  t.notSame(await reads(), before, 'any other Pod is judged on live facts alone');
});

t.test('a read that fails once is tried again', async (t) => {
  const failed = new Set();
  proxy.fault = ({ url, isWatch }) => (isWatch || failed.size < failed.add(url).size ? 500 : undefined);
  t.strictSame(await verdicts(bad), ['paasns-outside-hierarchy']);
});

t.test('when no call is answered, it still answers before the API server gives up', async (t) => {
  proxy.fault = ({ isWatch }) => (isWatch ? 500 : 'hang');
  const short = webhook.post('/validate?timeout=1s', review(good));
  const long = verdicts(good, app);
  t.match(await Promise.race([short, long]), { body: { response: { allowed: false, status: { code: 503 } } } });
  const { headers } = await cluster.request('POST', '/api/v1/namespaces/team-app/pods?dryRun=All', app);
  t.match(headers.warning, 'paasgate: [unchecked] No fsGroup was set');
  t.strictSame(await long, ['unavailable', 'unchecked']);
  t.strictSame(await probes(), [200, 200], 'and stays ready');
});

t.test('after a restart of the API server it finds what it missed, with one list of each kind at most', async (t) => {
  proxy.cut(() => 503);
  await cluster.must('DELETE', pathOf(paasNs('team-app/second')));
  await cluster.apiServer.stop();
  proxy.heal();
  const lists = await webhook.metric('paasgate_cache_lists_total');
  await cluster.restart();
  const expected = ['allowed', 'paasns-outside-hierarchy', '3000'];
  t.strictSame(await verdicts(good, paasNs('team-second/x'), app), expected, 'right at once');
  await untilCurrent(webhook);
  t.strictSame(await verdicts(good, paasNs('team-second/x'), app), expected, 'and from the cache');
  t.equal(await webhook.metric('paasgate_cache_objects', { resource: 'paasns' }), 0);
  t.ok((await webhook.metric('paasgate_cache_lists_total')) - lists <= 10);
});

t.test('a group is recorded although its Pod is stored during an outage, and the first writes fail', async (t) => {
  const [fresh] = await create(cluster, claim('team-app/fresh', { storageClassName: 'file' }));
  const isRefused = ({ method, url, isWatch }) => (isWatch && url.includes('/pods')) || method === 'PATCH';
  proxy.fault = (call) => (isRefused(call) ? 500 : undefined);
  t.equal(await verdictOn(cluster, pod('team-app/first', ['fresh']), ''), '65532');
  await eventually(() => proxy.calls.some(isRefused));
  let writes = 0;
  proxy.fault = ({ method, url }) => (method === 'PATCH' && url.endsWith('/fresh') && writes++ < 2 ? 500 : undefined);
  const annotations = await eventually(async () => (await cluster.must('GET', pathOf(fresh))).metadata.annotations);
  t.strictSame(annotations, { 'paasgate.io/fs-group': '65532' });
});

t.test('the CRDs go, and come back in the other version', async (t) => {
  await removePaasCrds(cluster);
  t.strictSame(await verdicts(app), ['3000'], 'Pods go on meanwhile');
  await installPaasCrds(cluster, 'v1alpha1');
  const old = (place: string) => paasNs(place, { paas: 'team' }, 'v1alpha1');
  await create(cluster, paas('team', { namespaces: ['first'] }, 'v1alpha1'));
  const expected = ['allowed', 'paasns-outside-hierarchy'];
  t.strictSame(await verdicts(old('team-first/x'), old('team-app/x')), expected, 'right at once');
  await eventually(async () => {
    const reads = await webhook.metric('paasgate_live_reads_total');
    await verdicts(old('team-first/x'));
    return (await webhook.metric('paasgate_live_reads_total')) === reads;
  });
  t.strictSame(await verdicts(old('team-first/x'), old('team-app/x')), expected, 'and from the cache');
});
