// No Pod and no claim loses its group, under the admission policies that ship.
import { readFileSync } from 'node:fs';
import jsonPatch from 'fast-json-patch';
import pMap from 'p-map';
import t from 'tap';
import { startApiProxy } from '../../support/api-proxy.ts';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { claim, GROUP, namespace, paas, pathOf, pod, review } from '../../support/objects.ts';
import { eventually, freePort, tempDir } from '../../support/processes.ts';
import { admit, installPolicies, recordOn } from '../../support/storage.ts';
import { STORAGE, untilCurrent, verdictOn } from '../../support/verdicts.ts';
import { create, register, startWebhook } from '../../support/webhook.ts';

const cluster = await startCluster();
await create(cluster, ...STORAGE);
await installPolicies(cluster);
const proxy = await startApiProxy(cluster);
const options = { kubeconfig: proxy.kubeconfig, dir: tempDir(), port: await freePort() };
let webhook = await startWebhook(cluster, options);
t.teardown(() => Promise.all([webhook.stop(), proxy.stop(), cluster.stop()]));
await register(cluster, webhook);

const range = (length: number) => Array.from({ length }, (_, index) => index);
const fresh = (place: string, fields = {}) => claim(place, { storageClassName: 'file', ...fields });
const firstPod = (place: string, fields = {}) => pod(place, [place.split('/')[1]], fields);
const createAll = (objects: object[]) => pMap(objects, (object) => create(cluster, object), { concurrency: 16 });
async function restart(more = {}) {
  await webhook.stop();
  webhook = await startWebhook(cluster, { ...options, ...more });
}
async function unrecorded(prefix: string) {
  const { items } = await cluster.must('GET', '/api/v1/persistentvolumeclaims?labelSelector=!paasgate.io/has-group');
  return items.filter(({ metadata }) => metadata.name.startsWith(prefix)).length;
}
const allRecorded = (prefix: string) => eventually(async () => (await unrecorded(prefix)) === 0, 60_000);
const groupsOf = async (places: string[]) =>
  new Set(await Promise.all(places.map(async (place) => (await admit(cluster, firstPod(place))).fsGroup)));

t.test('a Pod that cannot be checked says so, and so does its claim', async (t) => {
  await create(cluster, fresh('default/unchecked'));
  await eventually(
    async () => (await webhook.metric('paasgate_cache_objects', { resource: 'persistentvolumeclaims' })) === 1,
  );
  proxy.fault = ({ url }) => (url.includes('unchecked') ? 500 : undefined);
  t.teardown(proxy.heal);
  t.match(await admit(cluster, firstPod('default/unchecked')), {
    fsGroup: undefined,
    reason: /^unchecked: cannot read/,
  });
  const events = '/api/v1/namespaces/default/events?fieldSelector=involvedObject.name=unchecked';
  t.match(await eventually(async () => (await cluster.must('GET', events)).items[0]), {
    message: '[unchecked] No fsGroup',
  });
});

for (const [prefix, name, interrupt] of [
  ['killed', 'a kill', restart],
  ['restarted', 'a restart of the API server', () => cluster.restart()],
] as const) {
  t.test(`records that are not written yet outlast ${name}`, async (t) => {
    const places = range(100).map((index) => `default/${prefix}-${index}`);
    await createAll(places.map((place) => fresh(place)));
    proxy.fault = ({ method }) => (method === 'PATCH' ? 500 : undefined);
    t.strictSame(await groupsOf(places), new Set([65532]));
    await eventually(() => webhook.metric('paasgate_records_total', { result: 'failed' }));
    proxy.fault = ({ method, url, isWatch }) =>
      method === 'PATCH' || (isWatch && url.includes('/pods')) ? 500 : undefined;
    await interrupt();
    t.equal(await unrecorded(prefix), 100);
    proxy.heal();
    await t.resolves(allRecorded(prefix));
  });
}

t.test('first Pods that meet on two replicas get one group', async (t) => {
  const otherProxy = await startApiProxy(cluster);
  const other = await startWebhook(cluster, { kubeconfig: otherProxy.kubeconfig });
  t.teardown(() => Promise.all([other.stop(), otherProxy.stop()]));
  await untilCurrent(webhook);
  const places = range(50).map((index) => `default/met-${index}`);
  await createAll(places.map((place) => fresh(place)));
  const runsAs = (place: string, runAsGroup: number) =>
    firstPod(place, {
      securityContext: { runAsUser: 1, runAsGroup },
      metadata: { name: undefined, generateName: 'p-' },
    });
  // Only one replica is registered. The other is asked by hand, and its Pod is stored as it answered.
  async function throughOther(object) {
    const { response } = (await other.post('/mutate', review(object))).body;
    const patched = jsonPatch.applyPatch(object, JSON.parse(atob(response.patch))).newDocument;
    patched.metadata.labels['paasgate.io/inject'] = 'never';
    return admit(cluster, patched);
  }
  const pairs = await Promise.all(
    places.map((place) => Promise.all([admit(cluster, runsAs(place, 1001)), throughOther(runsAs(place, 1002))])),
  );
  await allRecorded('met');
  const records = await Promise.all(places.map(async (place) => Number(await recordOn(cluster, place))));
  t.strictSame(
    pairs.map((pair) => pair.map(({ fsGroup }) => fsGroup)),
    records.map((group) => [group, group]),
  );

  async function letLapse(place: string) {
    const { uid } = (await cluster.must('GET', pathOf(claim(place)))).metadata;
    const lease = `/apis/coordination.k8s.io/v1/namespaces/paasgate-system/leases/fs-group-${uid}`;
    const renewTime = new Date(Date.now() - 6000).toISOString().replace('Z', '000Z');
    await cluster.must('PATCH', lease, { spec: { renewTime } });
  }
  await create(cluster, fresh('default/rejected'), fresh('default/lagging'));
  await other.post('/mutate', review(runsAs('default/rejected', 1002)));
  await letLapse('default/rejected');
  const next = await admit(cluster, runsAs('default/rejected', 1001));
  t.equal(next.fsGroup, 1001, 'the group of a Pod that was never stored counts for nothing');

  otherProxy.stallWatches();
  proxy.fault = ({ method }) => (method === 'PATCH' ? 500 : undefined);
  await admit(cluster, runsAs('default/lagging', 1001));
  await letLapse('default/lagging');
  const late = throughOther(runsAs('default/lagging', 1002));
  await eventually(() => otherProxy.calls.some(({ url }) => url.includes('namespaces/default/pods')));
  proxy.heal();
  t.equal((await late).fsGroup, 1001, 'one that was stored counts, though the watch and the record outlag its Lease');
});

t.test('a record that kubectl replace drops comes back, and one that the owner changes stays', async (t) => {
  const object = fresh('default/killed-0');
  await cluster.mustKubectl(['replace', '-f', '-'], JSON.stringify(object));
  t.equal(await eventually(() => recordOn(cluster, 'default/killed-0')), '65532');
  await cluster.mustKubectl(['annotate', '--overwrite', 'pvc/killed-0', 'paasgate.io/fs-group=none']);
  await eventually(async () => (await unrecorded('killed')) === 1);
  t.equal(await recordOn(cluster, 'default/killed-0'), 'none');
});

t.test('while paasgate is down, only the Pods that would lose their group are held', async (t) => {
  const never = { labels: { 'paasgate.io/inject': 'never' } };
  await create(cluster, namespace('opted-out', undefined, never), fresh('default/plain'));
  await createAll(['default', 'opted-out', 'kube-system'].map((home) => fresh(`${home}/held`, { group: 7 })));
  await allRecorded('held');
  const held = (fields = {}, home = 'default') => pod(`${home}/held`, ['held'], fields);
  await webhook.stop();
  const refusal = await eventually(async () => (await admit(cluster, held(), '?dryRun=All')).reason);
  t.match(refusal, 'paasgate did not answer, so this Pod would start without group 7 of claim held');
  const init = { initContainers: [{ name: 'init', image: 'init', volumeMounts: [{ name: 'v0', mountPath: '/v0' }] }] };
  for (const [expected, name, object] of [
    ['held', 'as root', held({ securityContext: {} })],
    ['held', 'mounted by an init container', held({ ...init, container: { volumeMounts: [] } })],
    [
      'held',
      'opted in, in a namespace that is opted out',
      held({ metadata: { labels: { 'paasgate.io/inject': 'always' } } }, 'opted-out'),
    ],
    ['unchecked', 'with its own group', held({ securityContext: { fsGroup: 7 } })],
    ['unchecked', 'opted out', held({ metadata: never })],
    ['unchecked', 'in a namespace that is opted out', held({}, 'opted-out')],
    ['unchecked', 'in kube-system', held({}, 'kube-system')],
    ['unchecked', 'on Windows', held({ os: { name: 'windows' }, securityContext: {} })],
    ['unchecked', 'not mounted', held({ container: { volumeMounts: [] } })],
    ['unchecked', 'read-only', pod('default/x', [{ persistentVolumeClaim: { claimName: 'held', readOnly: true } }])],
    ['unchecked', 'on a claim without a group', pod('default/x', ['plain', 'killed-0'])],
    ['unchecked', 'with no volume', pod('default/x', [])],
  ]) {
    t.equal(await verdictOn(cluster, object), expected, name);
  }

  await cluster.mustKubectl(/kubectl (.*)$/.exec(refusal)[1].split(' '));
  await t.resolves(
    eventually(async () => (await verdictOn(cluster, held())) === 'unchecked'),
    'its command lifts the hold',
  );
  await t.resolves(installPolicies(cluster), 'and when the hold is put back, it sees new claims');
  await restart();
  t.equal(await verdictOn(cluster, held()), '7');
  t.equal(
    await verdictOn(cluster, pod('default/x', ['held', 'absent'])),
    'no group',
    'a Pod that got an answer is never held',
  );
});

t.test("a tenant's huge Pods cost little memory", { skip: process.platform !== 'linux' }, async (t) => {
  await create(cluster, namespace('bulky'), fresh('bulky/data'));
  const metadata = { annotations: { filler: 'x'.repeat(250_000) } };
  await createAll(range(Number(process.env.HUGE_PODS ?? 200)).map((index) => pod(`bulky/p${index}`, [], { metadata })));
  await restart();
  t.match(await admit(cluster, firstPod('bulky/data')), { fsGroup: 65532 });
  const peakMiB = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${webhook.program.child.pid}/status`, 'utf8'))[1] / 1024;
  t.ok(peakMiB < 170, `at most ${Math.round(peakMiB)} MiB`);
  await cluster.must('DELETE', '/api/v1/namespaces/bulky/pods');
});

t.test("with the operator's conversion webhook down, a new replica turns ready and injects", async (t) => {
  await installPaasCrds(cluster, 'v1alpha1');
  const old = { ...paas('team'), apiVersion: `${GROUP}/v1alpha1`, spec: { requestor: 'team', quota: {} } };
  await eventually(async () => (await verdictOn(cluster, old, '')) === 'allowed');
  const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/paas.${GROUP}`;
  const [stored] = (await cluster.must('GET', path)).spec.versions;
  const versions = [{ ...stored, name: 'v1alpha2', storage: false }, stored];
  const clientConfig = { url: `https://127.0.0.1:${await freePort()}` };
  const conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
  await cluster.must('PATCH', path, { spec: { versions, conversion } });
  await eventually(async () => (await cluster.request('GET', pathOf(paas('team')))).status >= 429);

  await restart();
  t.equal(await webhook.metric('paasgate_cache_current', { resource: 'paas' }), 0);
  t.equal(await verdictOn(cluster, pod('default/x', ['held'])), '7');
});

t.test('in warn mode, a hold that was left behind lets every Pod pass', async (t) => {
  await cluster.must('DELETE', '/api/v1/namespaces/default/persistentvolumeclaims?fieldSelector=metadata.name!=held');
  await restart({ settings: { fsGroup: { mode: 'warn' } } });
  await t.resolves(
    eventually(async () => (await verdictOn(cluster, pod('default/x', ['held']))) === 'unchecked', 60_000),
  );
  t.equal(await recordOn(cluster, 'default/held'), '7', 'and the record stays');
});
