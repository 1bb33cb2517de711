// Which volumes count as new, with the real PV binder.
import t from 'tap';
import { startApiProxy } from '../../support/api-proxy.ts';
import { paasgate } from '../../support/cli.ts';
import { startCluster } from '../../support/cluster.ts';
import { NEEDS_CONTROLLERS } from '../../support/controllers.ts';
import { claim, namespace, pathOf, persistentVolume, pod, storageClass } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { admit, provision, recordOn, startBinder, untilBound, untilReconciled } from '../../support/storage.ts';
import { STORAGE, untilCurrent } from '../../support/verdicts.ts';
import { create, register, startWebhook } from '../../support/webhook.ts';

t.test('new volumes', NEEDS_CONTROLLERS, async (t) => {
  const cluster = await startCluster();
  const proxy = await startApiProxy(cluster);
  const [binder, webhook] = await Promise.all([
    startBinder(cluster),
    startWebhook(cluster, { kubeconfig: proxy.kubeconfig }),
  ]);
  t.teardown(() => Promise.all([webhook.stop(), binder.stop(), proxy.stop(), cluster.stop()]));
  await register(cluster, webhook);
  await create(cluster, ...STORAGE);
  await untilCurrent(webhook);

  const onFile = (place: string, fields = {}) => claim(place, { storageClassName: 'file', ...fields });
  const app = (place: string, query = '') => admit(cluster, pod(place, [place.split('/')[1]]), query);
  const spared = (cause: string) => ({
    status: 201,
    fsGroup: undefined,
    reason: `may hold data (${cause}`,
    warning: `[existing-data] No fsGroup was set`,
  });
  async function provisioned(place: string, fields = {}) {
    await create(cluster, onFile(place, fields));
    await provision(cluster, onFile(place));
  }
  async function fill(place: string, fields = { securityContext: {} }) {
    const job = pod(`${place}-job`, [place.split('/')[1]], fields);
    await create(cluster, job);
    await cluster.must('DELETE', pathOf(job));
  }

  await t.test('one that was provisioned for its claim is new, with its first Pod right behind it', async (t) => {
    await provisioned('default/unused');
    t.match(await app('default/unused'), { fsGroup: 65532, warning: undefined });
    t.equal(await eventually(() => recordOn(cluster, 'default/unused')), '65532');
  });

  await t.test('not one that its class or an annotation fills', async (t) => {
    await create(cluster, storageClass('restore', 'file.test', { fromBackup: 's3://bucket/?backup=1' }));
    await create(cluster, claim('default/restored', { storageClassName: 'restore' }));
    t.match(await app('default/restored'), spared('its StorageClass has the parameter fromBackup'));
    for (const key of ['cloneFromPVC', 'importOriginalName']) {
      const place = `default/${key.toLowerCase()}`;
      await provisioned(place, { metadata: { annotations: { [`trident.netapp.io/${key}`]: 'source' } } });
      t.match(await app(place), spared(`it is marked with trident.netapp.io/${key}`));
    }
  });

  await t.test("nor a disk that was imported with the provisioner's annotations", async (t) => {
    await create(cluster, storageClass('imports', 'file.test'));
    const annotations = {
      'volume.kubernetes.io/storage-provisioner': 'file.test',
      'pv.kubernetes.io/bound-by-controller': 'yes',
    };
    const ways = {
      named: (name: string) => [{}, { volumeName: name }],
      matched: () => [{}, {}],
      copied: (name: string) => [{ claimRef: { namespace: 'default', name } }, { metadata: { annotations } }],
    };
    for (const [way, fieldsFor] of Object.entries(ways)) {
      const [volumeFields, claimFields] = fieldsFor(way);
      const metadata = { annotations: { 'pv.kubernetes.io/provisioned-by': 'file.test' } };
      const imported = claim(`default/${way}`, { storageClassName: 'imports', ...claimFields });
      const disk = persistentVolume(way, {
        driver: 'file.test',
        storageClassName: 'imports',
        metadata,
        ...volumeFields,
      });
      await create(cluster, disk, imported);
      t.match(await app(`default/${way}`, '?dryRun=All'), spared(''), `${way}, at once`);
      await untilBound(cluster, imported);
      t.match(
        await app(`default/${way}`),
        spared('its PersistentVolume was not provisioned for it'),
        `${way}, once bound`,
      );
    }
  });

  await t.test('nor one that a Job has filled, even one that paasgate was not asked about', async (t) => {
    await provisioned('default/seeded');
    await fill('default/seeded');
    t.match(await app('default/seeded'), spared('Pod seeded-job has had it'));
    await provisioned('default/unasked');
    await fill('default/unasked', { metadata: { labels: { 'paasgate.io/inject': 'never' } } });
    t.match(await app('default/unasked'), spared('Pod unasked-job has had it'));
  });

  await t.test('a Pod that was gone before the claim was bound has written nothing', async (t) => {
    await create(cluster, onFile('default/awaited'));
    await fill('default/awaited');
    t.match(await eventually(async () => (await app('default/awaited', '?dryRun=All')).fsGroup), 65532);
  });

  await t.test("a clone gets its source's group", async (t) => {
    await provisioned('default/clone', { dataSource: { kind: 'PersistentVolumeClaim', name: 'unused' } });
    t.match(await app('default/clone'), { fsGroup: 65532, warning: undefined });
  });

  await t.test('audit and check --cluster agree, or say what they cannot know', async (t) => {
    await create(cluster, namespace('report'), onFile('report/shared'), onFile('report/alone'));
    await provisioned('report/idle');
    await provisioned('report/running');
    // As if they had come while paasgate was down.
    const labels = { 'paasgate.io/inject': 'never' };
    const missed = ['shared-a', 'shared-b', 'alone', 'running'].map((name) =>
      pod(`report/${name}`, [name.split('-')[0]], { metadata: { labels } }),
    );
    await create(cluster, ...missed);
    for (const object of missed) await cluster.must('PATCH', pathOf(object), { metadata: { labels: null } });
    const report = async (args: string[], input = '') =>
      JSON.parse((await paasgate([...args, '-o', 'json'], { env: { KUBECONFIG: cluster.kubeconfig }, input })).stdout);

    const { findings } = await report(['audit', '-n', 'report']);
    t.strictSame([...new Set(findings.map(({ rule, object }) => `${rule} ${object.name}`))].sort(), [
      'missed-group alone',
      'needs-opt-in running',
      'needs-opt-in shared',
    ]);
    const names = ['shared', 'running', 'idle'];
    const next = names.map((name) => JSON.stringify(pod(`report/next-${name}`, [name]))).join('\n');
    const checked = await report(['check', '-f', '-', '--cluster'], next);
    t.strictSame(
      checked.workloads.map(({ outcome }) => outcome),
      ['existing-data', 'existing-data', 'not-checked'],
    );
    t.match(checked.findings.at(-1), { severity: 'not-checked', rule: 'history-unknown' });

    for (const name of ['shared-a', 'alone', 'running'])
      await cluster.must('DELETE', pathOf(pod(`report/${name}`, [])));
    t.match(await app('report/shared'), spared('Pod shared-'));
    t.match(await app('report/running'), spared('Pod running '));
    t.match([await app('report/alone'), await app('report/idle')], [{ fsGroup: 65532 }, { fsGroup: 65532 }]);
  });

  await t.test('a watch that is cut and resumed misses no Job', async (t) => {
    await provisioned('default/resumed');
    await provisioned('default/bystander');
    await eventually(async () => (await app('default/bystander', '?dryRun=All')).fsGroup);
    proxy.cut(({ isWatch }) => (isWatch ? 500 : undefined));
    await fill('default/resumed');
    proxy.heal();
    t.match(await app('default/resumed'), spared('Pod resumed-job has had it'));
    t.match(await app('default/bystander'), { fsGroup: 65532 });
    await untilCurrent(webhook);
  });

  await t.test('after a gap in the watch, a claim that was bound before it is not new', async (t) => {
    await provisioned('default/before');
    await create(cluster, onFile('default/across'));
    await eventually(async () => (await app('default/before', '?dryRun=All')).fsGroup);
    const lists = () => webhook.metric('paasgate_cache_lists_total', { resource: 'pendingpods' });
    const before = await lists();
    proxy.cut(({ isWatch }) => (isWatch ? 410 : undefined));
    await eventually(async () => (await lists()) > before);
    proxy.heal();
    await untilCurrent(webhook);
    await provision(cluster, onFile('default/across'));
    t.match(await app('default/before'), spared('paasgate has not watched it since it was bound'));
    t.match(await app('default/across'), { fsGroup: 65532 }, 'one that was still unbound is');
  });

  await t.test('a watch that has gone silent hides no Job', async (t) => {
    await provisioned('default/hidden');
    await eventually(async () => (await app('default/hidden', '?dryRun=All')).fsGroup);
    proxy.silence(({ url, isWatch }) => isWatch && url.includes('Pending'));
    await fill('default/hidden');
    t.match(await app('default/hidden'), spared('Pod hidden-job has had it'));
  });

  await t.test('nor does a busy watch that is behind', async (t) => {
    await provisioned('default/behind');
    await eventually(async () => (await app('default/behind', '?dryRun=All')).fsGroup);
    const pending = () => webhook.metric('paasgate_cache_objects', { resource: 'pendingpods' });
    const before = await pending();
    proxy.delayWatches(1000);
    let isOver = false;
    const churn = (async () => {
      for (let index = 0; !isOver; index++) await create(cluster, pod(`default/busy-${index}`, []));
    })();
    await eventually(async () => (await pending()) > before + 5);
    await fill('default/behind');
    t.match(await app('default/behind'), { fsGroup: undefined, reason: /Pod behind-job/ });
    isOver = true;
    await churn;
  });

  await untilReconciled(cluster, webhook);
  const { items } = await cluster.must('GET', '/api/v1/persistentvolumeclaims?labelSelector=paasgate.io/has-group');
  t.strictSame(
    items.map(({ metadata }) => metadata.name).sort(),
    ['across', 'alone', 'bystander', 'clone', 'idle', 'unused'],
    'no other claim has a record',
  );
});
