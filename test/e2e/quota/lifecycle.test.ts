import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import t from 'tap';
import { startApiProxy } from '../../support/api-proxy.ts';
import { controllerKubeconfig, startController } from '../../support/controller.ts';
import { NEEDS_CONTROLLERS } from '../../support/controllers.ts';
import { claim, namespace, paasNs, pathOf, review } from '../../support/objects.ts';
import { eventually, root, run, tool } from '../../support/processes.ts';
import { create } from '../../support/webhook.ts';
import {
  configMapIn,
  createTeam,
  podIn,
  registerLender,
  startQuotaCluster,
  sum,
  type Team,
  tryCreate,
  watchSlices,
} from './support.ts';

t.test('one quota over many namespaces', NEEDS_CONTROLLERS, async (t) => {
  const { cluster, stop } = await startQuotaCluster();
  let controller = await startController(cluster);
  t.teardown(() => controller.stop().then(stop));
  await registerLender(cluster, controller);

  const once = async (object) => (await tryCreate(cluster, object)).body.message ?? 'created';
  /** The verdict. A busy machine may first give a conflict or time a loan out, and both say to try again. */
  const attempt = (object) => eventually(() => once(object).then((answer) => !answer.endsWith('try again') && answer));
  const cpuIn = (namespace: string, cpu: string) => attempt(podIn(namespace, { cpu }));
  const settles = (read: () => Promise<unknown>, wanted: unknown) =>
    eventually(async () => {
      const found = await read();
      if (!isDeepStrictEqual(found, wanted)) throw new Error(JSON.stringify(found));
      return true;
    });
  const shows = (team: Team, usage: string) => settles(async () => (await team.status()).usage, usage);
  /** The API server checks against its own cache of quotas, which a dry run shows. */
  const wouldAdmit = async (pod) =>
    (await cluster.request('POST', `${dirname(pathOf(pod))}?dryRun=All`, pod)).status === 201;
  const countOf = async (plural: string, namespace: string) =>
    (await cluster.must('GET', `/api/v1/namespaces/${namespace}/${plural}`)).items.length;

  async function takesNearlyAll(t) {
    const team = await createTeam(cluster, 'five', 5, { 'limits.cpu': '40' });
    const [first, second] = team.namespaces;
    t.strictSame(await team.slices('limits.cpu'), [8, 8, 8, 8, 8]);
    t.equal(await once(podIn(first, { cpu: '36' })), 'created', '90% at the first try');
    const refusal = await cluster.kubectl(['create', '-f', '-'], JSON.stringify(podIn(second, { cpu: '4001m' })));
    const message =
      'exceeded quota: Paas "five", requested: limits.cpu=4001m, used: limits.cpu=36, total: limits.cpu=40; namespace five-n0 uses the most';
    t.match(refusal, { code: 1, stderr: /^Error from server \(Forbidden\)/m });
    t.match(refusal.stderr, message);
    t.match(await cpuIn(first, '5'), /exceeded quota: paas-five, .*used: limits.cpu=36, limited: limits.cpu=40/);
    t.equal(await cpuIn(second, '4'), 'created', 'the rest, to the last millicore');

    await shows(team, 'limits.cpu: 40/40');
    t.match(await cluster.mustKubectl(['get', 'paas', 'five']), /QUOTA.*\nfive +True .* limits.cpu: 40\/40 /);
    t.strictSame((await team.status()).quota, [{ total: { 'limits.cpu': '40' }, used: { 'limits.cpu': '40' } }]);
    await cluster.must('DELETE', `/api/v1/namespaces/${first}/pods`);
    await shows(team, 'limits.cpu: 4/40');
    const labels = { paas: 'five', resource: 'limits.cpu' };
    t.equal(await controller.metric('paasgate_quota_used', labels), 4);
    t.equal(await controller.metric('paasgate_quota_hard', labels), 40);
    await eventually(async () => (await team.slices('limits.cpu')).every((slice) => slice >= 3.6));
    t.equal(Math.round(sum(await team.slices('limits.cpu'))), 40, 'what is free again is spread over all');
    await team.untracked();
    t.equal(await cpuIn(first, '1'), 'created');
    t.notOk(
      (await team.quotas()).some(({ metadata }) => metadata.managedFields),
      'no create pays for managedFields',
    );
  }

  async function countsEverything(t) {
    const fast = 'fast.storageclass.storage.k8s.io/requests.storage';
    const total = { 'limits.cpu': '1500m', 'limits.memory': '1.5Gi', [fast]: '8Pi', 'count/configmaps': 3 };
    const team = await createTeam(cluster, 'mixed', 3, total);
    const [a, b, c] = team.namespaces;
    t.equal(await attempt(podIn(a, { cpu: '1499m', memory: String(1.5 * 2 ** 30 - 1) })), 'created');
    t.match(await attempt(podIn(b, { cpu: '1m', memory: '2' })), /requested: limits.memory=2, .*memory=1536Mi;/);
    t.match(await attempt(podIn(b, { cpu: '2m', memory: '2' })), 'requested: limits.cpu=2m,limits.memory=2,');
    t.equal(await attempt(podIn(b, { cpu: '1m', memory: '1' })), 'created');

    // 8Pi and a byte more are the same floating-point number.
    const disk = (place: string, storage: string, storageClassName = 'fast') =>
      attempt(claim(place, { storageClassName, resources: { requests: { storage } } }));
    t.equal(await disk(`${a}/large`, '8Pi'), 'created');
    t.match(await disk(`${b}/small`, '1'), `requested: ${fast}=1, used: ${fast}=8Pi`);
    t.equal(await disk(`${b}/other`, '1Ti', 'slow'), 'created');

    for (const namespace of [c, c, c]) t.equal(await attempt(configMapIn(namespace)), 'created');
    t.match(await attempt(configMapIn(a)), 'used: count/configmaps=3, total: count/configmaps=3');
  }

  async function changesTheTotal(t) {
    const team = await createTeam(cluster, 'resized', 2, { 'limits.cpu': '10' });
    const [a, b] = team.namespaces;
    t.equal(await cpuIn(a, '10'), 'created');
    await team.change({ quota: { 'limits.cpu': '30' } });
    await eventually(() => wouldAdmit(podIn(b, { cpu: '20' })));
    t.equal(await cpuIn(b, '12'), 'created', 'raised');

    await team.change({ quota: { 'limits.cpu': '15' } });
    t.strictSame(await team.slices('limits.cpu'), [0, 0], 'lowered below what is used');
    await shows(team, 'limits.cpu: 22/15');
    t.match(await cpuIn(a, '1m'), 'used: limits.cpu=22, total: limits.cpu=15');
    t.strictSame([await countOf('pods', a), await countOf('pods', b)], [1, 1], 'nothing is evicted');
    await cluster.must('DELETE', `/api/v1/namespaces/${b}/pods`);
    await shows(team, 'limits.cpu: 10/15');
    await eventually(() => wouldAdmit(podIn(b, { cpu: '5' })));
    t.match(await cpuIn(b, '6'), 'used: limits.cpu=10, total: limits.cpu=15');
    t.equal(await cpuIn(b, '5'), 'created');

    await team.change({ quota: { 'limits.cpu': null, pods: 2 } });
    await shows(team, 'pods: 2/2');
    await eventually(async () => (await cpuIn(a, '1')).includes('used: pods=2, total: pods=2'));

    const { message } = await team.change({ quota: { pods: 9, cpus: 1 } }, 'False');
    t.match(message, /the quota of Paas "resized" is not valid: .*cpus/);
    t.match(await cpuIn(a, '1'), 'total: pods=2', 'the last valid total stays in force');
    t.match((await team.change({ quota: { pods: '-1', cpus: null } }, 'False')).message, '"pods" is "-1"');

    await team.change({ quota: { pods: null } });
    t.strictSame(await team.quotas(), [], 'without a total there is no quota');
    t.equal((await cluster.request('GET', '/api/v1/namespaces/paasgate-system/configmaps/quota.resized')).status, 404);
  }

  async function changesTheNamespaces(t) {
    const watch = await watchSlices(cluster, 'moving');
    const team = await createTeam(cluster, 'moving', 1, { 'limits.cpu': '10' });
    t.equal(await cpuIn('moving-n0', '2'), 'created');

    await create(cluster, paasNs('moving-n0/added'));
    await cluster.mustKubectl(['-n', 'moving-n0', 'wait', '--for=condition=Ready', 'paasns/added']);
    await eventually(async () => !(await wouldAdmit(podIn('moving-added', { cpu: '11' }))));
    t.match(await cpuIn('moving-added', '9'), 'used: limits.cpu=2, total: limits.cpu=10', 'a PaasNS adds no quota');
    t.equal(await cpuIn('moving-added', '3'), 'created');

    const annotations = { 'paasgate.io/adopt-by': 'moving' };
    await create(cluster, namespace('moving-old', undefined, { annotations }), podIn('moving-old', { cpu: '4' }));
    await create(cluster, claim('moving-old/data'));
    await team.change({ namespaces: { old: {} } });
    await shows(team, 'limits.cpu: 9/10');
    await settles(async () => (await team.slices('limits.cpu')).at(-1) >= 4, true);
    t.match(await cpuIn('moving-n0', '2'), 'used: limits.cpu=9', 'an adopted namespace counts with what it runs');

    await team.change({ namespaces: { old: null } });
    t.match((await team.status()).namespaces.at(-1), { name: 'moving-old', state: 'Released' });
    t.match(await cpuIn('moving-n0', '2'), 'used: limits.cpu=9', 'and so does a released one');

    await cluster.must('DELETE', pathOf(paasNs('moving-n0/added')));
    await shows(team, 'limits.cpu: 6/10');
    t.equal(await cpuIn('moving-n0', '4'), 'created', 'a deleted one gives back its share');
    await watch.stop();
    t.strictSame(watch.peak, { 'limits.cpu': 10_000 });

    await cluster.must('DELETE', team.path);
    const kept = () => cluster.must('GET', '/api/v1/namespaces/moving-old/resourcequotas/paas-moving');
    await eventually(async () => !(await kept()).metadata.labels['paasgate.io/quota-of']);
    t.strictSame((await kept()).status.hard, { 'limits.cpu': '4' }, 'one that outlives its Paas keeps its slice');
    t.equal(await countOf('pods', 'moving-old'), 1);
  }

  async function separatesCapabilities(t) {
    const capabilities = { argocd: { quota: { 'limits.cpu': '3' } }, sso: {} };
    const team = await createTeam(cluster, 'tools', 1, { 'limits.cpu': '4' }, { capabilities });
    t.equal(await cpuIn('tools-sso', '4'), 'created');
    t.match(await cpuIn('tools-n0', '1'), 'Paas "tools"', 'a capability without a quota shares the total');
    t.equal(await cpuIn('tools-argocd', '3'), 'created', 'one with a quota has it in addition');
    t.match(await cpuIn('tools-argocd', '1'), 'limited: limits.cpu=3');
    await shows(team, 'limits.cpu: 4/4, argocd limits.cpu: 3/3');
    await team.change({ capabilities: { argocd: { quota: null }, sso: { quota: { 'limits.cpu': '5' } } } });
    await shows(team, 'limits.cpu: 3/4, sso limits.cpu: 4/5');
    t.equal(await cpuIn('tools-n0', '1'), 'created', 'a namespace takes its usage along to another total');
  }

  async function guardsItsObjects(t) {
    const team = await createTeam(cluster, 'guarded', 2, { pods: 4 });
    const kubectl = (...args: string[]) => cluster.kubectl(['-n', 'guarded-n0', ...args]);
    await kubectl('create', 'rolebinding', 'owner', '--clusterrole=cluster-admin', '--user=jo');
    await eventually(async () => (await kubectl('--as=jo', 'get', 'quota')).code === 0);
    for (const edit of [
      ['annotate', 'quota/paas-guarded', 'paasgate.io/slice=pods=4', '--overwrite'],
      ['label', 'quota/paas-guarded', 'paasgate.io/quota-of-'],
      ['patch', 'quota/paas-guarded', '--subresource=status', '-p', '{"status":{"used":{"pods":"1"}}}'],
      ['delete', 'quota/paas-guarded'],
    ]) {
      t.match((await kubectl('--as=jo', ...edit)).stderr, 'change the quota there', `a team cannot ${edit[0]} it`);
    }

    for (const [verb, ...edit] of [
      ['delete', 'quota/paas-guarded'],
      ['annotate', 'quota/paas-guarded', 'paasgate.io/slice-'],
      ['annotate', 'quota/paas-guarded', 'paasgate.io/slice=pods=400', '--overwrite'],
      ['label', 'quota/paas-guarded', 'paasgate.io/quota-of-'],
      ['label', 'quota/paas-guarded', 'app.kubernetes.io/managed-by-'],
      ['delete', '-n', 'paasgate-system', 'configmap/quota.guarded'],
    ]) {
      t.equal((await kubectl(verb, ...edit)).code, 0, `an admin's "${verb} ${edit.join(' ')}" is undone`);
      await settles(() => team.slices('pods'), [2, 2]);
      await eventually(async () => (await team.quotas())[0].metadata.labels['app.kubernetes.io/managed-by']);
    }
    await eventually(() => cluster.must('GET', '/api/v1/namespaces/paasgate-system/configmaps/quota.guarded'));

    const [quota] = await team.quotas();
    const ask = (change: object) =>
      controller.post('/mutate', review({ apiVersion: 'v1', kind: 'ResourceQuota', ...quota, ...change }));
    const wanting = (pods: unknown) => ({ status: { used: { pods } } });
    t.match((await ask(wanting('5'))).body.response, { allowed: false }, 'a made-up review gets no more than there is');
    t.match(await ask(wanting(5)), { status: 400, body: { message: /status.used.pods/ } });
    const stranger = { ...wanting('3'), metadata: { ...quota.metadata, uid: 'another' } };
    t.strictSame((await ask(stranger)).body.response, { uid: 'uid-1', allowed: true });
  }

  await t.test('one namespace takes nearly all, and another cannot pass the total', takesNearlyAll);
  // Each has a Paas of its own, and most of their time is spent waiting.
  t.jobs = 5;
  await Promise.all([
    t.test('several resources count at once, exactly', countsEverything),
    t.test('the total is raised, lowered and removed', changesTheTotal),
    t.test('namespaces are added, adopted, released and deleted', changesTheNamespaces),
    t.test('a capability has a quota of its own', separatesCapabilities),
    t.test('only the Paas decides what the quotas say', guardsItsObjects),
  ]);
  t.jobs = 1;

  await t.test('a hung controller holds up no write within a slice, or outside a Paas', async (t) => {
    const team = await createTeam(cluster, 'hung', 2, { pods: 4 });
    const [a, b] = team.namespaces;
    controller.program.child.kill('SIGSTOP');
    let isWaiting = true;
    for (const namespace of [a, a]) t.equal(await attempt(podIn(namespace)), 'created');
    const borrowing = once(podIn(a)).finally(() => (isWaiting = false));
    t.equal(await attempt(podIn(b)), 'created');
    t.equal(await attempt(configMapIn('default')), 'created');
    t.ok(isWaiting, 'both came before the write that waits for a loan');
    t.match(await borrowing, 'exceeded quota: this namespace may use pods=2 of the quota of Paas "hung"');

    // The calls that timed out are served now, and their answers go nowhere.
    controller.program.child.kill('SIGCONT');
    t.equal(await attempt(podIn(b)), 'created');
    t.match(await attempt(podIn(a)), 'used: pods=4, total: pods=4');
  });

  await t.test('a replica whose watches have gone silent lends rightly, or not at all', async (t) => {
    const team = await createTeam(cluster, 'behind', 3, { 'limits.cpu': '9' });
    const [a, b, c] = team.namespaces;
    const watch = await watchSlices(cluster, 'behind');
    const proxy = await startApiProxy(cluster);
    const follower = await startController(cluster, { kubeconfig: await controllerKubeconfig(cluster, proxy.url) });
    t.teardown(() => follower.stop().then(proxy.stop));
    proxy.stallWatches();
    t.equal(await cpuIn(a, '7'), 'created');
    await registerLender(cluster, follower);
    t.match(await cpuIn(b, '3'), 'used: limits.cpu=7', 'it does not lend what the other replica has lent');
    await cluster.must('DELETE', `/api/v1/namespaces/${a}/pods`);
    await eventually(async () => (await cpuIn(b, '7')) === 'created');

    proxy.fault = ({ method }) => (method === 'PATCH' ? 'hang' : undefined);
    t.match(await once(podIn(c, { cpu: '2' })), /try again$/, 'it gives up when its own writes hang');
    await watch.stop();
    t.strictSame(watch.peak, { 'limits.cpu': 9000 });
    await registerLender(cluster, controller);

    // Some of its rights cover only named objects, and a watch must resume with no more than those.
    const isBehind = () => follower.metric('paasgate_controller_standby', { reason: 'cache' });
    proxy.cut();
    await eventually(isBehind);
    await t.resolves(
      eventually(async () => !(await isBehind())),
      'it catches up once its watches are cut',
    );
  });

  const team = await createTeam(cluster, 'alone', 3, { pods: 9, 'limits.memory': '3Gi' });
  const small = (namespace: string) => podIn(namespace, { memory: '1Mi' });
  await t.test('without the controller, each namespace can fill its slice and no more', async (t) => {
    await controller.stop();
    for (const namespace of team.namespaces.slice(1)) {
      for (let pods = 0; pods < 3; pods++) t.equal(await attempt(small(namespace)), 'created');
      t.match(await once(small(namespace)), 'may use limits.memory=1Gi,pods=3 of the quota of Paas "alone"');
    }
    t.match(await once(podIn('alone-n0', { memory: String(2 ** 30 + 1) })), 'exceeded quota');
  });

  await t.test('the documented removal leaves native quotas, and a new install takes them back', async (t) => {
    const page = readFileSync(join(root, 'docs/quota.md'), 'utf8');
    const [, script] = /## Removing the controller[^]*?```sh\n([^]*?)```/.exec(page);
    await cluster.mustKubectl(['create', '-f', join(root, 'manifests/with-controller/deployment.yaml')]);
    const env = { PATH: `${dirname(tool('kubectl'))}:${process.env.PATH}`, KUBECONFIG: cluster.kubeconfig };
    t.match(await run('sh', ['-ec', script], { env }), { code: 0 });
    const objects = join(root, 'manifests/with-controller/quota.yaml');
    await cluster.mustKubectl(['delete', '-f', objects]);
    await cluster.mustKubectl(['-n', 'paasgate-system', 'delete', 'configmaps,leases', '--all']);

    const slice = { 'limits.memory': '1Gi', pods: '3' };
    await settles(async () => (await team.quotas()).map(({ status }) => status.hard), [slice, slice, slice]);
    await eventually(async () => !(await wouldAdmit(small('alone-n1'))));
    t.match(await attempt(small('alone-n1')), 'exceeded quota: paas-alone, requested: pods=1, used: pods=3, limited');
    t.equal(await attempt(small('alone-n0')), 'created');
    await cluster.must('DELETE', '/api/v1/namespaces/alone-n1/pods');
    await eventually(async () => (await attempt(small('alone-n1'))) === 'created');

    await cluster.mustKubectl(['create', '-f', objects]);
    await cluster.mustKubectl(['delete', 'mutatingwebhookconfiguration', 'paasgate-quota']);
    controller = await startController(cluster);
    await registerLender(cluster, controller);
    await eventually(async () => (await attempt(podIn('alone-n0', { memory: '2Gi' }))) === 'created');
    t.match(await attempt(podIn('alone-n2', { memory: '1Gi' })), 'total: limits.memory=3Gi');
  });
});
