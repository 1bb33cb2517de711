// What teams get and are told, for the workloads that they really have.
import t from 'tap';
import { folderWith, workload, yaml } from '../../report/check/support.ts';
import { configFlag, paasgate } from '../../support/cli.ts';
import { startCluster } from '../../support/cluster.ts';
import { claim, csiDriver, namespace, pathOf, persistentVolume, pod, storageClass } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { registryTls, startRegistry } from '../../support/registry.ts';
import { admit, installPolicies } from '../../support/storage.ts';
import { create, register, startWebhook } from '../../support/webhook.ts';
import { CLASSES, CORPUS } from './corpus.ts';

const [cluster, registry, faulty] = await Promise.all([startCluster(), startRegistry(), startRegistry()]);
await installPolicies(cluster);
const options = {
  settings: { fsGroup: { registries: [registry.host, faulty.host] } },
  env: { NODE_EXTRA_CA_CERTS: registryTls.ca },
};
// The second one gets no review, but sees the same Pods.
const [webhook, bystander] = await Promise.all([startWebhook(cluster, options), startWebhook(cluster, options)]);
t.teardown(() => Promise.all([webhook, bystander, registry, faulty].map((it) => it.stop())).then(cluster.stop));
await register(cluster, webhook);
for (const [name, [driver, policy, parameters]] of Object.entries(CLASSES)) {
  await create(cluster, storageClass(name, driver, parameters), ...(policy ? [csiDriver(driver, policy)] : []));
}
registry.putImage('472', 'grafana:latest');
const GRAFANA = { securityContext: {}, container: { image: `${registry.host}/grafana` } };
const PRIVATE = { securityContext: {}, container: { image: 'private.invalid/app' } };

const apply = (...items) =>
  cluster.kubectl(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
const rulesIn = (text = '') => [...text.matchAll(/paasgate: \[([-a-z]+)\]/g)].map(([, rule]) => rule);
const paste = (message: string) => cluster.mustKubectl(/kubectl (-n [^"\n]*)/.exec(message)![1].split(' '));

/** Applies one workload of the corpus, with a service account token in each container, as a real cluster gives. */
async function tryOut([name, storageClassName, plans, podFields = {}, claimFields = {}]) {
  const containerOf = ({ image, user, mount = true, securityContext }, index: number) => {
    if (user !== null) registry.putImage(user, `${image}:latest`);
    const data = mount ? [{ name: 'v0', mountPath: '/data', readOnly: mount === 'read-only' }] : [];
    const volumeMounts = [...data, { name: 'v1', mountPath: '/token', readOnly: true }];
    return {
      name: `c${index}`,
      image: `${user === null ? 'private.invalid' : registry.host}/${image}`,
      volumeMounts,
      securityContext,
    };
  };
  const all = plans.map(containerOf);
  const [initContainers, containers] = [true, undefined].map((init) => all.filter((_, at) => plans[at].init === init));
  const token = { projected: { sources: [{ serviceAccountToken: { path: 'token' } }] } };
  const object = pod(`corpus/${name}`, [name, token], {
    securityContext: {},
    serviceAccountName: 'default',
    initContainers,
    containers,
    ...podFields,
  });
  await create(cluster, claim(`corpus/${name}`, { storageClassName, ...claimFields }));
  return { name, object, ...(await admit(cluster, object)) };
}

t.test('the corpus', async (t) => {
  const disk = persistentVolume('old-disk', { driver: 'rook-ceph.rbd.csi.ceph.com', storageClassName: 'none' });
  await create(cluster, namespace('corpus'), disk);
  const results = {};
  for (const [group, workloads] of Object.entries(CORPUS)) {
    results[group] = [];
    for (const workload of workloads) results[group].push(await tryOut(workload));
  }
  const { needsGroup, needsOtherStorage, healthy, holdsData } = results;
  const missed = needsGroup.filter(({ fsGroup }) => fsGroup === undefined);
  t.comment(`${needsGroup.length - missed.length} of ${needsGroup.length} got a group`);
  t.ok(missed.length <= needsGroup.length / 10, 'nine in ten that need a group get it', { missed });
  for (const { name, object, warning } of missed) {
    await paste(warning);
    await cluster.must('DELETE', pathOf(object));
    await eventually(async () => (await admit(cluster, object, '?dryRun=All')).fsGroup === 65532);
    t.notMatch(warning, /fsGroup\.\w|setting/, `${name} gets it by the command, which names no admin's setting`);
  }
  for (const { name, warning } of needsOtherStorage) t.strictSame(rulesIn(warning), ['locked-out'], name);
  for (const { name, status, warning } of healthy) t.strictSame([status, warning], [201, undefined], name);
  for (const { name, status, fsGroup, warning } of holdsData) {
    t.strictSame([status, fsGroup, rulesIn(warning)], [201, undefined, ['existing-data']], name);
  }
});

t.test('a look-up is made once, and never for a claim that has a group', async (t) => {
  const first = (name: string) => create(cluster, claim(`default/${name}`, { storageClassName: 'ebs' }));
  await Promise.all([first('one'), first('two')]);
  await create(cluster, claim('default/annotated', { storageClassName: 'ebs', group: 5 }));
  await eventually(async () => (await admit(cluster, pod('default/x', ['annotated']), '?dryRun=All')).fsGroup === 5);
  const callsFor = async (name: string) => {
    registry.requests.length = 0;
    const { fsGroup } = await admit(cluster, pod(`default/${name}`, [name], GRAFANA));
    return [fsGroup, registry.requests.length];
  };
  t.strictSame(await callsFor('annotated'), [5, 0]);
  t.strictSame(await callsFor('one'), [65532, 3]);
  t.strictSame(await callsFor('two'), [65532, 0]);
});

t.test('with a registry that never answers, the Pod gets the hint, and the next does not wait', async (t) => {
  faulty.handle = () => {};
  await create(cluster, claim('default/slow-0', { storageClassName: 'ebs' }));
  const early = pod('default/slow', ['slow-0'], { ...GRAFANA, container: { image: `${faulty.host}/slow-1` } });
  t.equal((await apply(workload('Deployment', early))).stderr, '', 'a workload is not warned of what may yet come');
  for (const name of ['slow-1', 'slow-2']) {
    await create(cluster, claim(`default/${name}`, { storageClassName: 'ebs' }));
    const object = pod(`default/${name}`, [name], { ...GRAFANA, container: { image: `${faulty.host}/${name}` } });
    t.match(await admit(cluster, object), { status: 201, fsGroup: undefined, warning: /slow to answer.*annotate pvc/ });
  }
  t.equal(faulty.requests.length, 1);
});

t.test("kubectl apply of a workload prints its Pods' warnings, once", async (t) => {
  await create(cluster, claim('default/restored', { storageClassName: 'longhorn-restore' }));
  for (const kind of ['Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob']) {
    const object = workload(kind, pod('default/app', ['restored'], GRAFANA));
    const { code, stderr } = await apply(object);
    t.strictSame([code, rulesIn(stderr)], [0, ['existing-data']], kind);
    t.match(stderr, 'No fsGroup will be set');
    t.notMatch(JSON.stringify((await cluster.must('GET', pathOf(object))).spec), 'fsGroup', 'and changes nothing');
    const annotated = { ...object, metadata: { ...object.metadata, annotations: { note: 'x' } } };
    t.equal((await apply(annotated)).stderr, '', 'a change that makes no new Pod is silent');
  }
  const changed = workload('Deployment', pod('default/app', ['restored']));
  t.strictSame(rulesIn((await apply(changed)).stderr), ['existing-data'], 'a new template is judged again');

  const job = workload('Job', pod('default/by-cron', ['restored']));
  job.metadata.ownerReferences = [{ apiVersion: 'batch/v1', kind: 'CronJob', name: 'app', uid: 'u', controller: true }];
  t.equal((await apply(job)).stderr, '', "a CronJob's Jobs are not judged again");

  const early = workload('Deployment', pod('default/early', ['later'], GRAFANA));
  const later = claim('default/later', { storageClassName: 'ebs' });
  t.match(await apply(early, later), { code: 0, stderr: /^$/ }, 'a claim may come later in the same apply');

  const labelled = workload('Deployment', pod('default/labelled', ['later']));
  labelled.metadata.labels = { 'paasgate.io/inject': 'never' };
  t.match((await apply(labelled)).stderr, 'Move it to spec.template.metadata.labels');
});

t.test('a StatefulSet is told once, of a fix that Git can keep', async (t) => {
  const { spec } = pod('default/db', ['unused'], PRIVATE);
  const volumeClaimTemplates = [{ metadata: { name: 'v0' }, spec: claim('x/x', { storageClassName: 'ebs' }).spec }];
  const set = (fields) =>
    workload('StatefulSet', pod('default/db', [], { ...spec, volumes: [], ...fields }), {
      replicas: 3,
      volumeClaimTemplates,
    });
  const { stderr } = await apply(set({}));
  t.strictSame(rulesIn(stderr), ['unknown-user']);
  t.match(stderr, 'Likewise 2 more Pods');
  const fsGroup = Number(/add "fsGroup: (\d+)" to the Pod's spec.securityContext/.exec(stderr)![1]);
  t.match(await apply(set({ securityContext: { fsGroup } })), { code: 0, stderr: /^$/ });
});

const describe = (place: string) => cluster.mustKubectl(['describe', 'pod', '-n', ...place.split('/')]);
const eventsIn = async (place: string) => (await describe(place)).split(/^Events:/m)[1].match(/FsGroup .*/g) ?? [];

t.test('kubectl describe pod shows the cause and the fix', async (t) => {
  await create(cluster, namespace('told'), claim('told/data', { storageClassName: 'ebs' }));
  const annotations = { 'paasgate.io/fs-group-reason': 'call us', 'paasgate.io/fs-group-review': 'uid-1' };
  const forged = { metadata: { annotations, labels: { 'paasgate.io/inject': 'never' } } };
  const unnamed = { ...PRIVATE, metadata: { name: undefined, generateName: 'app-' } };
  const [, { metadata }] = await create(cluster, pod('told/forged', [], forged), pod('told/', ['data'], unnamed));
  const event = await eventually(async () => (await eventsIn(`told/${metadata.name}`))[0]);
  t.match(event, /\[unknown-user\].* is not known.* kubectl -n told annotate pvc data /);
  t.strictSame(await eventsIn('told/forged'), [], "a Pod's own text never becomes an Event");
});

t.test('a Pod is told once its volume has come without an fsType', async (t) => {
  await create(cluster, namespace('typeless'));
  const users = { app: 1, root: 0 };
  const [{ metadata }] = await create(cluster, claim('typeless/data', { storageClassName: 'untyped' }));
  await create(cluster, csiDriver('untyped.test'), storageClass('untyped', 'untyped.test'));
  for (const [name, runAsUser] of Object.entries(users)) {
    const object = pod(`typeless/${name}`, ['data'], { securityContext: { runAsUser, fsGroup: 7 } });
    t.match(await admit(cluster, object), { status: 201, warning: undefined });
  }
  const claimRef = { namespace: 'typeless', name: 'data', uid: metadata.uid };
  await create(cluster, persistentVolume(`pvc-${metadata.uid}`, { driver: 'untyped.test', claimRef }));
  t.match(
    await eventually(async () => (await eventsIn('typeless/app'))[0]),
    /group-ignored.*csi.storage.k8s.io\/fstype/,
  );
  await cluster.must('PATCH', pathOf(claim('typeless/data')), { spec: { volumeName: `pvc-${metadata.uid}` } });
  t.strictSame(await eventsIn('typeless/root'), [], 'root is not');
  t.equal((await eventsIn('typeless/app')).length, 1, 'two replicas write one Event');
  t.equal(await bystander.metric('paasgate_events_dropped_total'), 0);
});

t.test('check and audit look up an image only when told to', async (t) => {
  const objects = [claim('asked/new', { storageClassName: 'ebs' }), pod('asked/new', ['new'], GRAFANA)];
  const restored = claim('asked/old', { storageClassName: 'longhorn-restore' });
  await create(cluster, namespace('asked'), restored, pod('asked/old', ['old'], GRAFANA));
  const common = ['-ojson', configFlag(options.settings), `--kubeconfig=${cluster.kubeconfig}`];
  const report = async (...args: string[]) => JSON.parse((await paasgate([...args, ...common], options)).stdout);
  const commands = [
    ['check', '--cluster', '-f', folderWith({ 'app.yaml': yaml(objects) })],
    ['audit', '-n', 'asked'],
  ];
  registry.requests.length = 0;
  t.match(await Promise.all(commands.map((args) => report(...args))), [
    { findings: [{ severity: 'not-checked', rule: 'unknown-user', message: '--lookup-images' }] },
    { findings: { length: 0 } },
  ]);
  t.equal(registry.requests.length, 0);
  t.match(await Promise.all(commands.map((args) => report(...args, '--lookup-images'))), [
    { findings: { length: 0 }, workloads: [{ outcome: 'injected', fsGroup: 65532 }] },
    { findings: [{ rule: 'needs-opt-in' }] },
  ]);
});

t.test('new overrides a Namespace that says never', async (t) => {
  const label = (value: string) => ({ labels: { 'paasgate.io/inject': value } });
  await create(
    cluster,
    namespace('quiet', undefined, label('never')),
    claim('quiet/data', { storageClassName: 'ebs' }),
  );
  t.match(await admit(cluster, pod('quiet/app', ['data'], { ...PRIVATE, metadata: label('new') })), { fsGroup: 65532 });
});

t.test('OpenShift', async (t) => {
  const annotations = { 'openshift.io/sa.scc.uid-range': '1000680000/10000' };
  await create(cluster, namespace('project', undefined, { annotations }), namespace('openshift-monitoring'));
  await create(cluster, claim('project/data', { storageClassName: 'longhorn-restore' }));
  const restricted = workload('Deployment', pod('project/app', ['data'], GRAFANA));
  t.equal((await apply(restricted)).stderr, '', 'a workload whose Pods get their group from an SCC is not warned');
  const anyuid = workload('Deployment', pod('project/anyuid', ['data']));
  t.match((await apply(anyuid)).stderr, 'fsGroup: 1000680000', 'one whose SCC sets none is');

  const labels = { 'paasgate.io/has-group': 'true' };
  await create(
    cluster,
    claim('openshift-monitoring/data', { storageClassName: 'ebs', group: 5, metadata: { labels } }),
  );
  const before = await webhook.metric('paasgate_reviews_total');
  const own = pod('openshift-monitoring/prometheus', ['data']);
  await apply(workload('StatefulSet', own));
  t.match(await admit(cluster, own), { status: 201, fsGroup: undefined }, "the platform's Pods are not held");
  t.equal(await webhook.metric('paasgate_reviews_total'), before, 'or reviewed');
});
