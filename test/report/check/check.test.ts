import t from 'tap';
import { objectsOf } from '../../policy/tenancy/cluster.ts';
import { claim, csiDriver, namespace, paas, paasConfig, paasNs, pod, storageClass } from '../../support/objects.ts';
import { brief, checked, workload, yaml } from './support.ts';

t.test('the inject label on a workload, and not on its Pods', async (t) => {
  const labels = { 'paasgate.io/inject': 'never' };
  const labelled = (object) => ({ ...object, metadata: { ...object.metadata, labels } });
  const report = await checked([
    labelled(workload('CronJob', pod('ns/typo', []))),
    labelled(workload('Deployment', labelled(pod('ns/both', [])))),
    labelled(pod('ns/bare', [])),
  ]);
  t.strictSame(brief(report), ['warning invalid-label typo']);
  t.match(report.findings[0].message, 'Move it to spec.jobTemplate.spec.template.metadata.labels.');
});

t.test('tenancy, in either order', async (t) => {
  const cases: [string, string, string[]][] = [
    ['a stack', 'a:n a-n/x a-x/z', []],
    ['no Paas in the files', 'a-n/x', ['not-checked facts-lacking x']],
    ['only another Paas', 'b:n a-n/x', ['not-checked facts-lacking x']],
    ['a holder that is not in the files', 'a:n a-b-n=a-b a-b-n/x', ['not-checked facts-lacking x']],
    ['a typo in the namespace', 'a:n a-m/x', ['violation paasns-outside-hierarchy x']],
    [
      'a collision',
      'a:b-c a-b:c',
      ['violation namespace-already-claimed a', 'violation namespace-already-claimed a-b'],
    ],
    ['a Namespace with no holder', 'a:n a-n', ['violation namespace-not-adoptable a']],
    ['a Namespace that is held', 'a:n a-n=a', []],
    [
      'a takeover is blamed on the PaasNS alone',
      'kube:n kube-system kube-n/system',
      ['violation namespace-not-adoptable system'],
    ],
    [
      'two new claims do not vouch for each other',
      'kube:m,n kube-system kube-m/system kube-n/system',
      [
        ...Array(2).fill('violation namespace-not-adoptable system'),
        ...Array(2).fill('warning duplicate-claim system'),
      ],
    ],
    ['a loop', 'a:n a-n/n', ['violation paasns-loop n']],
    [
      'a loop does not vouch for its root',
      'a:n a-x a-n/x a-x/x',
      [...Array(2).fill('violation namespace-not-adoptable x'), 'violation paasns-loop x'],
    ],
    ['two definitions', 'a:n a:m', ['warning defined-twice a']],
  ];
  for (const [name, sketch, expected] of cases) {
    t.strictSame(brief(await checked(objectsOf(sketch))), expected, name);
    t.strictSame(brief(await checked(objectsOf(sketch).reverse())), expected, `${name}, reversed`);
  }
});

t.test('what only files can hold', async (t) => {
  const team = paas('a', { namespaces: ['n'] });
  const old = await checked([team, { ...paasNs('a-n/x', { Paas: 'b' }), kind: 'PaasNs' }]);
  t.strictSame(brief(old), ['violation misspelled x', 'violation misspelled x', 'violation paasns-wrong-paas x']);
  t.match(old.findings, [{ message: /Write "kind: PaasNS"/ }, { message: /Write "spec.paas"/ }]);
  t.strictSame(brief(await checked([{ ...team, spec: { namespaces: { n: null } } }, paasNs('a-n/x')])), [
    'violation paasns-outside-hierarchy x',
    'warning empty-entry a',
  ]);
  t.match((await checked([team, namespace('a-n')])).findings, [{ message: /on the Namespace at .*all.yaml:\d+/ }]);

  const config = { ...paasConfig({ validations: { paasNs: { name: '^[a-z]$' } } }), status: undefined };
  t.strictSame(brief(await checked([team, config, paasNs('a-n/long')])), ['violation invalid-namespace-name long']);
  t.match(brief(await checked([config, { ...config, metadata: { name: 'other' } }])), [/^not-checked/, /^not-checked/]);
  t.match(brief(await checked([paasNs('a-n/x.z', { paas: 'a' })])), [
    /not-checked/,
    /violation invalid-namespace-name/,
  ]);

  const homeless = [team, paasNs('/x')];
  t.match((await checked(homeless)).findings, [{ severity: 'not-checked', message: /--namespace/ }]);
  t.strictSame(brief(await checked(homeless, { namespace: 'a-n' })), []);
  const denied = objectsOf('a:n a-m/x');
  t.match(brief(await checked(denied, { settings: { paas: { mode: 'warn' } } })), [
    'warning paasns-outside-hierarchy x',
  ]);
  t.strictSame(brief(await checked(denied, { settings: { paas: { mode: 'off' } } })), []);
});

t.test('a field of the wrong form is an error with its line', async (t) => {
  const cases: [string, number, RegExp][] = [
    ['apiVersion: v1\nkind: Namespace\nmetadata:\n  name: no\n', 4, /metadata.name must be string.*quotes/],
    [yaml([claim('a/b', { metadata: { annotations: { 'paasgate.io/fs-group': 1000 } } })]), 7, /must be string/],
    [yaml([{ ...paas('a'), spec: { namespaces: ['x'] } }]), 6, /a map in v1alpha2/],
    [yaml([{ ...paas('a'), apiVersion: 'v1alpha2' }]), 1, /apiVersion must be cpet/],
    [
      'apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: a}\nspec:\n  template:\n    spec:\n      volumes: 1\n',
      7,
      /spec.template.spec.volumes must be array/,
    ],
    [yaml([{ ...paasNs('a-n/x'), kind: 'PassNS' }]), 2, /kind must be one of: Paas, PaasNS/],
    ['apiVersion: v1\nKind: Pod\nmetadata: {name: a}\n', 1, /no kind/],
    ['apiVersion: v1\nkind: Pod\nmetadata: {}\n', 3, /must have a name/],
  ];
  for (const [text, line, message] of cases) t.match((await checked(text)).errors, [{ line, message }]);
  t.match(await checked([{ apiVersion: 'other.io/v1', kind: 'Job', spec: 1 }]), { objects: 0, passedOver: 1 });
});

const storage = [csiDriver('file.test', 'File'), storageClass('file', 'file.test')];
const data = claim('app/data', { storageClassName: 'file' });

t.test('every kind of workload gets a prediction', async (t) => {
  const kinds = ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob'];
  const { workloads } = await checked([
    ...kinds.map((kind) => workload(kind, pod('app/web', ['data']))),
    data,
    ...storage,
  ]);
  t.match(
    workloads,
    kinds.map((kind) => ({
      object: { kind },
      outcome: 'injected',
      fsGroup: 65532,
      fsGroupChangePolicy: 'OnRootMismatch',
      volumes: [{ name: 'v0', claim: 'data', action: 'walk', reason: /fsGroupPolicy File/ }],
      assumes: [/namespace app/, 'claim data is new'],
    })),
  );
});

t.test("a StatefulSet's claim templates", async (t) => {
  const volumeClaimTemplates = [{ metadata: { name: 'v0' }, spec: data.spec }];
  const set = workload('StatefulSet', pod('app/db', [{ emptyDir: {} }]), { replicas: 2e9, volumeClaimTemplates });
  const report = await checked([set, claim('app/v0-db-7', { storageClassName: 'file', group: 7 }), ...storage]);
  t.strictSame(
    report.workloads.map(({ pod, fsGroup }) => [pod, fsGroup]),
    [
      ['db-0', 65532],
      ['db-7', 7],
    ],
  );
  t.match((await checked([set])).findings, [{ field: 'spec.volumeClaimTemplates[0]', message: /StorageClass "file"/ }]);
});

t.test('with facts lacking, it neither promises nor warns', async (t) => {
  const app = pod('app/web', ['data']);
  const cases: [object[], RegExp][] = [
    [[app, ...storage], /claim data/],
    [[app, data], /StorageClass "file"/],
    [[app, data, storage[1]], /CSIDriver "file.test"/],
    [[app, claim('app/data'), ...storage], /the default StorageClass/],
    [[app, claim('app/data', { volumeName: 'pv' }), ...storage], /PersistentVolume "pv"/],
    [[pod('app/web', [{ csi: { driver: 'inline.test' } }])], /CSIDriver "inline.test"/],
  ];
  for (const [objects, message] of cases) {
    const { findings, workloads } = await checked(objects);
    t.strictSame(brief({ findings }), ['not-checked facts-lacking web']);
    t.match([findings[0], workloads[0]], [{ message }, { outcome: 'not-checked', fsGroup: undefined }]);
  }
  const own = await checked([pod('app/web', ['data'], { securityContext: { fsGroup: 0 } })]);
  t.match(own.workloads, [{ outcome: 'kept', fsGroup: 0, volumes: [{ action: 'unknown' }] }]);
  const other = pod('app/job', ['data'], { securityContext: { runAsUser: 1, runAsGroup: 5 } });
  t.strictSame(brief(await checked([app, other, data, ...storage])), [
    'not-checked first-pod-decides job',
    'not-checked first-pod-decides web',
  ]);
  const system = await checked([pod('kube-system/web', ['data']), claim('kube-system/data', data.spec), ...storage]);
  t.match(system.workloads, [{ outcome: 'opted-out', fsGroup: undefined }]);
});
