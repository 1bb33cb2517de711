import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import t from 'tap';
import { startCluster } from '../support/cluster.ts';
import {
  claim,
  collectionOf,
  csiDriver,
  namespace,
  pathOf,
  persistentVolume,
  pod,
  review,
  storageClass,
} from '../support/objects.ts';
import { eventually } from '../support/processes.ts';
import { admit as admitOn, untilReconciled } from '../support/storage.ts';
import { create, register, startWebhook } from '../support/webhook.ts';
import { stringify } from '../support/yaml.ts';

const cluster = await startCluster();
const webhook = await startWebhook(cluster);
t.teardown(() => Promise.all([webhook.stop(), cluster.stop()]));
await register(cluster, webhook);
await create(
  cluster,
  csiDriver('file.test', 'File'),
  csiDriver('none.test', 'None'),
  storageClass('file', 'file.test'),
  storageClass('none', 'none.test'),
);

const fresh = (name: string, fields = {}) => claim(`default/${name}`, { storageClassName: 'file', ...fields });
const groupOn = async (name: string) =>
  (await cluster.must('GET', pathOf(fresh(name)))).metadata.annotations?.['paasgate.io/fs-group'];
const eventOn = (name: string) =>
  eventually(
    async () =>
      (
        await cluster.must(
          'GET',
          `/api/v1/namespaces/default/events?fieldSelector=involvedObject.kind=PersistentVolumeClaim,involvedObject.name=${name}`,
        )
      ).items[0],
  );

const admit = (object, query = '') => admitOn(cluster, object, query);

t.test('a fresh claim gets a group, and keeps giving it', async (t) => {
  await create(cluster, fresh('new'));
  const first = pod('default/', ['new'], {
    metadata: { name: undefined, generateName: 'app-' },
    securityContext: { runAsUser: 1, runAsGroup: 2000 },
  });
  t.strictSame(await admit(first), {
    status: 201,
    fsGroup: 2000,
    fsGroupChangePolicy: 'OnRootMismatch',
    reason: "injected: fsGroup 2000, the containers' runAsGroup",
    warning: undefined,
  });
  t.equal(await eventually(() => groupOn('new')), '2000');
  t.match(await admit(pod('default/as-root', ['new'], { securityContext: {} })), {
    fsGroup: 2000,
    reason: 'the group of claim new',
  });
});

t.test('under None it warns, on the Pod and on the claim', async (t) => {
  const [{ metadata }] = await create(cluster, fresh('share', { storageClassName: 'none' }));
  const cause = 'driver none.test has fsGroupPolicy None';
  t.match(await admit(pod('default/share', ['share'])), {
    status: 201,
    fsGroup: undefined,
    reason: cause,
    warning: cause,
  });
  t.match(await eventOn('share'), { type: 'Warning', message: cause, involvedObject: { uid: metadata.uid } });
});

t.test('an existing volume is spared until its owner pastes the opt-in', async (t) => {
  await create(
    cluster,
    persistentVolume('old', { driver: 'file.test', claimRef: { namespace: 'default', name: 'old' } }),
    fresh('old', { volumeName: 'old' }),
  );
  const { stderr } = await cluster.kubectl(['apply', '-f', '-'], stringify(pod('default/old', ['old'])));
  t.match(
    stderr,
    '[existing-data] No fsGroup was set: claim old may hold data (its PersistentVolume was not provisioned for it)',
  );
  t.equal((await cluster.must('GET', pathOf(pod('default/old', [])))).spec.securityContext.fsGroup, undefined);
  await cluster.mustKubectl(/kubectl (-n .*)/.exec(stderr)![1].split(' '));
  t.match(await admit(pod('default/opted-in', ['old'])), { fsGroup: 65532, warning: undefined });

  await eventually(async () => {
    const reads = await webhook.metric('paasgate_live_reads_total');
    const { fsGroup } = await admit(pod('default/cached', ['old']), '?dryRun=All');
    return fsGroup === 65532 && (await webhook.metric('paasgate_live_reads_total')) === reads;
  });
  t.pass('and from then on the cache answers');
});

t.test('a claim is not fresh if it could bind a volume made a moment ago, or a Pod has used it', async (t) => {
  await create(cluster, storageClass('static', 'file.test'));
  await create(
    cluster,
    fresh('binds', { storageClassName: 'static' }),
    persistentVolume('waiting', { driver: 'file.test', storageClassName: 'static' }),
  );
  t.match(await admit(pod('default/binds', ['binds'])), {
    fsGroup: undefined,
    reason: 'could bind an existing PersistentVolume',
  });

  await create(cluster, fresh('used'), pod('default/root', ['used'], { securityContext: {} }));
  t.match(await admit(pod('default/second', ['used'])), { fsGroup: undefined, reason: 'Pod root already mounts it' });
});

t.test("a Pod's own group is kept, and replaces the record", async (t) => {
  await create(cluster, fresh('renumbered', { group: 1 }));
  const admitted = await admit(pod('default/own', ['renumbered'], { securityContext: { fsGroup: 0 } }));
  t.match(admitted, {
    fsGroup: 0,
    fsGroupChangePolicy: 'OnRootMismatch',
    warning: 'replaces group 1 of claim renumbered',
  });
  t.ok(await eventually(async () => (await groupOn('renumbered')) === '0'));
  await cluster.mustKubectl(['annotate', '--overwrite', 'pvc/renumbered', 'paasgate.io/fs-group=1']);
  await eventually(async () => (await admit(pod('default/next', ['renumbered']), '?dryRun=All')).fsGroup === 1);
  await untilReconciled(cluster, webhook);
  t.equal(await groupOn('renumbered'), '1', 'once: what the owner writes after that stands');
});

t.test('Pods that arrive together get one group', async (t) => {
  await create(cluster, fresh('together'));
  const pods = [1, 2, 3, 4, 5, 6].map((n) =>
    pod(`default/together-${n}`, ['together'], { securityContext: { runAsUser: 1, runAsGroup: n } }),
  );
  const groups = (await Promise.all(pods.map((object) => admit(object)))).map(({ fsGroup }) => String(fsGroup));
  t.strictSame([...new Set(groups)], [await eventually(() => groupOn('together'))]);
});

t.test('a claim that comes a moment after its Pod is waited for', async (t) => {
  const reads = () => webhook.metric('paasgate_live_reads_total', { resource: 'persistentvolumeclaims' });
  const before = await reads();
  const admitted = admit(pod('default/early', ['late']));
  await eventually(async () => (await reads()) > before);
  await create(cluster, fresh('late'));
  t.match(await admitted, { fsGroup: 65532 });
  t.match(await admit(pod('default/lost', ['never'])), {
    status: 201,
    fsGroup: undefined,
    warning: 'claim never does not exist',
  });
});

t.test('only a stored Pod makes a record', async (t) => {
  await create(cluster, fresh('dry'), fresh('rejected'), fresh('made-up'), fresh('annotated', { group: 7 }));
  t.match(await admit(pod('default/dry', ['dry']), '?dryRun=All'), { fsGroup: 65532 });
  t.match(await admit(pod('default/rejected', ['rejected'], { restartPolicy: 'Sometimes' })), { status: 422 });
  const forced = { metadata: { labels: { 'paasgate.io/inject': 'always' } }, securityContext: { runAsGroup: 666 } };
  t.ok((await webhook.post('/mutate', review(pod('default/x', ['made-up'], forced)))).body.response.patch);
  await webhook.post('/mutate', review(pod('default/x', ['annotated'], { securityContext: { fsGroup: 666 } })));
  await untilReconciled(cluster, webhook);
  t.strictSame(await Promise.all(['dry', 'rejected', 'made-up', 'annotated'].map(groupOn)), [
    undefined,
    undefined,
    undefined,
    '7',
  ]);

  t.match(
    await admit(pod('default/real', ['made-up'])),
    { fsGroup: 65532 },
    'nor does a made-up review pick the group',
  );
  t.equal(await eventually(() => groupOn('made-up')), '65532');
});

t.test('the API server calls only for Pods that concern paasgate', async (t) => {
  const label = (value: string) => ({ labels: { 'paasgate.io/inject': value } });
  await create(cluster, namespace('quiet', undefined, label('never')));
  const inline = [{ csi: { driver: 'file.test' } }];
  const before = await webhook.metric('paasgate_reviews_total');
  for (const object of [
    pod('default/stateless', [{ emptyDir: {} }]),
    pod('default/no-volumes', []),
    pod('default/opted-out', inline, { metadata: label('never') }),
    pod('quiet/app', inline),
    pod('kube-system/app', inline, { metadata: label('always') }),
    pod('paasgate-system/app', inline),
  ]) {
    t.match(await admit(object), { status: 201, fsGroup: undefined, reason: undefined }, object.metadata.name);
  }
  t.equal(await webhook.metric('paasgate_reviews_total'), before);
  t.match(
    await admit(pod('quiet/forced', inline, { metadata: label('always') })),
    { fsGroup: 65532 },
    "a Pod's label wins",
  );
});

t.test('a group is taken back if a later webhook adds a volume with data', async (t) => {
  const { ca, cert, key } = webhook.tls;
  const later = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, async (incoming, outgoing) => {
    const { apiVersion, kind, request } = await json(incoming);
    const operations = [
      {
        op: 'add',
        path: '/spec/volumes/-',
        value: { name: 'added', persistentVolumeClaim: { claimName: request.object.metadata.labels.add } },
      },
      { op: 'add', path: '/spec/containers/0/volumeMounts/-', value: { name: 'added', mountPath: '/added' } },
    ];
    if (request.object.metadata.labels.key) {
      operations.push(
        {
          op: 'add',
          path: '/spec/volumes/-',
          value: { name: 'key', secret: { secretName: 'key', defaultMode: 0o400 } },
        },
        { op: 'add', path: '/spec/containers/0/volumeMounts/-', value: { name: 'key', mountPath: '/key' } },
      );
    }
    const response = {
      uid: request.uid,
      allowed: true,
      patchType: 'JSONPatch',
      patch: btoa(JSON.stringify(operations)),
    };
    outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
  }).listen(0, '127.0.0.1');
  await once(later, 'listening');
  t.teardown(() => later.close().closeAllConnections());
  await create(cluster, fresh('own'), fresh('extra'), fresh('dataset', { selector: {} }), {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: 'runs-last' },
    webhooks: [
      {
        name: 'volumes.example.com',
        clientConfig: { url: `https://127.0.0.1:${later.address().port}`, caBundle: readFileSync(ca, 'base64') },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }],
        objectSelector: { matchExpressions: [{ key: 'add', operator: 'Exists' }] },
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
      },
    ],
  });
  const adding = (add: string, fields = {}, labels = {}) =>
    pod(`default/adds-${add}`, ['own'], { metadata: { labels: { add, ...labels } }, ...fields });
  await eventually(
    async () =>
      (await cluster.must('POST', `${collectionOf(adding('extra'))}?dryRun=All`, adding('extra'))).spec.volumes
        .length === 2,
  );

  const copy = adding(
    'dataset',
    { securityContext: { runAsUser: 1, fsGroup: 5 } },
    { 'paasgate.io/injected-group': '5' },
  );
  t.match(await admit(copy, '?dryRun=All'), { fsGroup: 5 }, 'never one that the client sent');
  t.match(await admit(adding('extra'), '?dryRun=All'), { fsGroup: 65532 }, 'nor for a fresh volume');
  t.match(await admit(adding('renumbered'), '?dryRun=All'), { fsGroup: 1 }, 'a claim with a group brings that one');
  t.match(await admit(adding('absent'), '?dryRun=All'), { fsGroup: undefined, reason: /^claim-missing/ });
  const withKey = adding('dataset', {}, { key: 'yes' });
  withKey.metadata.name = 'with-key';
  t.match(await admit(withKey), { status: 201, fsGroup: undefined, reason: /^private-files/ }, 'whichever row says no');
  await untilReconciled(cluster, webhook);
  t.strictSame([await groupOn('own'), await groupOn('dataset')], [undefined, undefined], 'and nothing is recorded');
  await cluster.must('DELETE', pathOf(withKey));
  t.match(await admit(adding('dataset')), {
    status: 201,
    fsGroup: undefined,
    reason: /^existing-data: claim dataset may hold data/,
  });
});

t.test('warn mode says what would happen, and changes nothing', async (t) => {
  const warner = await startWebhook(cluster, { settings: { fsGroup: { mode: 'warn' }, paas: { mode: 'off' } } });
  t.teardown(() => warner.stop());
  await register(cluster, warner);
  await create(cluster, fresh('preview'));
  t.match(await admit(pod('default/preview', ['preview'])), {
    fsGroup: undefined,
    reason: undefined,
    warning: 'Would set fsGroup 65532',
  });
  t.match(await eventOn('preview'), { message: '[would-inject] Would set fsGroup 65532' });
  t.equal(await groupOn('preview'), undefined);
  const reinvoked = pod('default/x', ['dataset'], {
    securityContext: { runAsUser: 1, fsGroup: 65532 },
    metadata: { labels: { 'paasgate.io/injected-group': '65532' }, managedFields: [] },
  });
  t.match((await webhook.post('/mutate', review(reinvoked))).body.response, { patch: /./ });
  t.match(
    (await warner.post('/mutate', review(reinvoked))).body.response,
    { patch: undefined },
    'not on a second call',
  );
  t.equal(await warner.metric('paasgate_cache_current'), 7, 'a policy that is off watches nothing');
});
