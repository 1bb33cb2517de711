import t from 'tap';
import { brief, workload, yaml } from '../report/check/support.ts';
import { STORAGE, tenancySnapshot, volumeSnapshot } from '../report/check/random-snapshots.ts';
import { objectsOf } from '../policy/tenancy/cluster.ts';
import { configFlag, paasgate } from '../support/cli.ts';
import { startCluster } from '../support/cluster.ts';
import { installPaasCrds } from '../support/crds.ts';
import {
  claim,
  collectionOf,
  GROUP,
  namespace,
  paas,
  paasNs,
  pathOf,
  persistentVolume,
  pod,
} from '../support/objects.ts';
import { eventually } from '../support/processes.ts';
import { create, register, startWebhook } from '../support/webhook.ts';

const SNAPSHOTS = Number(process.env.SNAPSHOTS ?? 64);
const SEED = Number(process.env.SEED ?? 1);
const snapshots = (make, prefix: string) =>
  Array.from({ length: SNAPSHOTS }, (_, i) => make(`${prefix}${i}`, SEED * 10_000 + i));

const cluster = await startCluster();
let webhook;
t.teardown(() => Promise.all([webhook?.stop(), cluster.stop()]));
await installPaasCrds(cluster);
await create(cluster, ...STORAGE);

const cli = (args: string[], { kubeconfig = cluster.kubeconfig, input = '' } = {}) =>
  paasgate(args, { env: { KUBECONFIG: kubeconfig }, input });
async function json(args: string[], options = {}) {
  const { code, stdout, stderr } = await cli([...args, '-o', 'json'], options);
  if (code === 2) throw new Error(stderr);
  return { code, ...JSON.parse(stdout) };
}
const check = (objects: object[], ...flags: string[]) =>
  json(['check', '-f', '-', configFlag(), ...flags], { input: yaml(objects) });
const about = ({ findings }, { kind, metadata }) =>
  findings.filter(
    ({ object }) => object.kind === kind && object.name === metadata.name && object.namespace === metadata.namespace,
  );
const rulesIn = (text = '') => [...text.matchAll(/\[([a-z-]+)\]/g)].map(([, rule]) => rule).sort();
const rulesOf = (findings, wanted: string) =>
  findings
    .filter(({ severity }) => severity === wanted)
    .map(({ rule }) => rule)
    .sort();

const ownedBy = (object, { apiVersion, kind, metadata: { name } }) => {
  const ownerReferences = [{ apiVersion, kind, name, uid: name, controller: true }];
  return { ...object, metadata: { ...object.metadata, ownerReferences } };
};
const injected = (place: string, name: string, fsGroup: number, uid = '') =>
  pod(place, [name], {
    securityContext: { runAsUser: 1000, fsGroup },
    metadata: {
      labels: { 'paasgate.io/injected-group': String(fsGroup) },
      annotations: { 'paasgate.io/fs-group-claims': uid },
    },
  });

t.test('audit and tree, on a cluster that has had no webhook', async (t) => {
  const onFile = (place: string, more = {}) => claim(place, { storageClassName: 'file', ...more });
  const web = workload('Deployment', pod('a-n/web', ['web']));
  const replicas = ownedBy(workload('ReplicaSet', pod('a-n/web-1', ['web'])), web);
  const volumeClaimTemplates = [{ metadata: { name: 'v0' }, spec: onFile('/').spec }];
  const ownGroup = (fsGroupChangePolicy?: string) => ({ securityContext: { fsGroup: 999, fsGroupChangePolicy } });
  await create(
    cluster,
    ...objectsOf('a:n,b-c a-b:c a-n=a a-x=a a-old=a a-taken stray a-n/x a-x/x a-x/deep a-n/taken stray/lost'),
    ...[web, replicas, onFile('a-n/web', { group: 7 })],
    ...[ownedBy(injected('a-n/web-1-a', 'web', 7), replicas), ownedBy(pod('a-n/web-1-b', ['web']), replicas)],
    ...[workload('CronJob', pod('a-n/nightly', ['web'])), workload('Deployment', pod('a-n/plain', []))],
    workload('StatefulSet', pod('a-x/db', [{ emptyDir: {} }]), { replicas: 2, volumeClaimTemplates }),
    ...[onFile('a-x/v0-db-0', { group: 1 }), onFile('a-x/v0-db-1', { group: 2 })],
    persistentVolume('old', { driver: 'file.test' }),
    ...[onFile('stray/old', { volumeName: 'old' }), pod('stray/one', ['old']), pod('stray/two', ['old'])],
    ...[onFile('stray/db'), pod('stray/db', ['db'], ownGroup())],
    ...[pod('stray/decided', ['db'], ownGroup('Always')), pod('stray/no-volume', [], ownGroup())],
    workload('Deployment', pod('stray/asleep', ['db'], ownGroup()), { replicas: 0 }),
    ...[onFile('kube-system/own', { group: 7 }), pod('kube-system/own', ['own'])],
  );

  const [replaced] = await create(cluster, onFile('stray/replaced'));
  await create(cluster, injected('stray/bare', 'replaced', 9, replaced.metadata.uid));

  const report = await json(['audit']);
  t.equal(report.code, 1);
  t.strictSame(brief(report), [
    'violation missed-group web-1-b',
    'violation namespace-already-claimed a',
    'violation namespace-already-claimed a-b',
    'violation namespace-not-adoptable taken',
    'violation paasns-loop x',
    'violation paasns-outside-hierarchy lost',
    'warning needs-opt-in old',
    'warning new-change-policy asleep',
    'warning new-change-policy db',
    'warning orphaned-namespace a-old',
    'warning record-missing replaced',
  ]);
  t.match(report.dependents, [
    { object: { kind: 'CronJob', name: 'nightly' }, pods: 0, fsGroups: [7] },
    { object: { kind: 'Deployment', name: 'web' }, pods: 1, fsGroups: [7] },
    { object: { kind: 'Pod', name: 'bare' }, advice: /"fsGroup":9/, command: undefined },
    { object: { kind: 'StatefulSet' }, fsGroups: [1, 2], patch: undefined, advice: /differ/ },
  ]);

  const { stdout } = await cli(['audit']);
  t.match(stdout, /annotate pvc old paasgate.io\/fs-group=65532 \(2 Pods: one, two\)/);
  for (const [, command] of stdout.matchAll(/kubectl (-n \S+ patch .*)/g))
    await cluster.mustKubectl(command.replaceAll("'", '').split(' '));
  t.strictSame((await json(['audit', '-n', 'a-n'])).dependents, [], 'the printed patches pin the groups');

  t.equal(
    (await cli(['tree', 'a'])).stdout,
    `a
├── a-b-c  (spec.namespaces)  conflict: also claimed by a-b
├── a-n  (spec.namespaces)
│   ├── a-taken  (PaasNS)  conflict: exists with no holder
│   └── a-x  (PaasNS)
│       ├── a-deep  (PaasNS)  missing
│       └── a-x  (PaasNS)  loop
└── a-old  (nothing asks for it)  orphaned
`,
  );
  t.match((await json(['tree'])).trees, [{ paas: 'a' }, { paas: 'a-b', namespaces: [{ status: 'conflict' }] }]);
  t.match(await cli(['tree', 'a-c']), { code: 1, stderr: 'has no Paas "a-c"; did you mean' });
});

t.test("with a team's rights", async (t) => {
  const rbac = (kind: string, namespace: string | undefined, rules: object[]) => {
    const head = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'team', namespace } };
    const subjects = [{ kind: 'ServiceAccount', name: 'team', namespace: 'a-n' }];
    return [
      { ...head, kind, rules },
      { ...head, kind: `${kind}Binding`, subjects, roleRef: { kind, name: 'team' } },
    ];
  };
  const readAll = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }];
  await create(
    cluster,
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'team', namespace: 'a-n' } },
    ...rbac('ClusterRole', undefined, [
      { apiGroups: [GROUP], resources: ['paas'], resourceNames: ['a'], verbs: ['get'] },
    ]),
    ...rbac('Role', 'a-n', readAll),
    ...rbac('Role', 'a-x', readAll),
  );
  const { status } = await cluster.must('POST', '/api/v1/namespaces/a-n/serviceaccounts/team/token', { spec: {} });
  const kubeconfig = cluster.kubeconfigFor({ token: status.token });
  await eventually(
    async () => (await cluster.kubectl(['--kubeconfig', kubeconfig, 'get', 'pods', '-n', 'a-x'])).code === 0,
  );

  const report = await json(['audit', '-n', 'a-n', 'a-x'], { kubeconfig });
  t.strictSame(rulesOf(report.findings, 'violation'), ['paasns-loop']);
  const gaps = report.findings.map(({ message }) => message).join('\n');
  t.match(gaps, 'You may not list all storageclasses; none were read.');
  t.match(gaps, 'You may not list all paas; looked only at a.');
  t.match(gaps, 'depends on StorageClass "file", which you may not read');
  t.match(await cli(['audit'], { kubeconfig }), { code: 1, stderr: /--namespace/ });
  t.match(await cli(['tree', 'a'], { kubeconfig }), {
    code: 0,
    stdout: /a-deep {2}\(PaasNS\) {2}unknown/,
    stderr: /may not list/,
  });

  const input = yaml([paasNs('a-x/new', { groups: ['absent'] }), paasNs('other-n/new')]);
  const checked = await json(['check', '-f', '-', '--cluster'], { kubeconfig, input });
  t.strictSame(
    brief(checked).filter((line) => !line.endsWith('forbidden')),
    ['not-checked facts-lacking new', 'violation unknown-group new'],
  );
});

t.test('check --cluster lays the files over what is stored', async (t) => {
  const report = await check(
    [
      namespace('a-n', undefined, { annotations: { 'paasgate.io/fs-group': '5' } }),
      ...objectsOf('a:n,b-c stray/lost a-n/fresh'),
      claim('a-n/web'),
      workload('Job', pod('a-n/recorded', ['web'])),
      claim('a-n/new', { storageClassName: 'file' }),
      workload('Job', pod('a-n/first', ['new'])),
      pod('a-n/web-1-b', ['web']),
    ],
    '--cluster',
  );
  t.strictSame(report.findings, [], 'old violations stay, and the Namespace keeps its holder');
  t.strictSame(
    report.workloads.map(({ outcome, fsGroup }) => [outcome, fsGroup]),
    [
      ['injected', 7],
      ['injected', 5],
      ['exists', undefined],
    ],
  );
});

t.test('check agrees with the API server', async (t) => {
  const [stored, fresh, volumes] = [
    snapshots(tenancySnapshot, 's'),
    snapshots(tenancySnapshot, 'f'),
    snapshots(volumeSnapshot, 'v'),
  ];
  // Stored before there is a webhook, so these may break any rule.
  await Promise.all([
    ...stored.map(({ namespaces, objects }) => create(cluster, ...namespaces, ...objects)),
    ...fresh.map(({ namespaces }) => create(cluster, ...namespaces)),
    ...volumes.map(({ objects }) => create(cluster, ...objects)),
  ]);
  webhook = await startWebhook(cluster);
  await register(cluster, webhook);

  async function submit(method: string, path: string, object: object) {
    const { status, body, headers } = await cluster.request(method, path, object);
    if (status >= 300 && status !== 422) throw new Error(body.message);
    return { body, violations: rulesIn(body.message), warnings: rulesIn(headers.warning) };
  }
  const DENIALS = [
    'invalid-namespace-name',
    'namespace-already-claimed',
    'namespace-not-adoptable',
    'paasns-loop',
    'paasns-outside-hierarchy',
    'paasns-wrong-paas',
    'unknown-group',
  ];
  const unmet = (wanted: string[], met: Set<string>) => wanted.filter((verdict) => !met.has(verdict));

  t.test('on one change to a cluster: the same violations and warnings', async (t) => {
    const report = await check(
      stored.map(({ change }) => change),
      '--cluster',
    );
    const met = new Set<string>();
    for (const { change } of stored) {
      const old = await cluster.request('GET', pathOf(change));
      const { violations, warnings } = await (old.status === 200
        ? submit('PUT', `${pathOf(change)}?dryRun=All`, { ...old.body, spec: change.spec })
        : submit('POST', `${collectionOf(change)}?dryRun=All`, change));
      const findings = about(report, change);
      t.strictSame(
        [rulesOf(findings, 'violation'), rulesOf(findings, 'warning')],
        [violations, warnings],
        pathOf(change),
      );
      for (const rule of [...violations, ...warnings]) met.add(rule);
      met.add(`${old.status === 200 ? 'update' : 'create'} ${violations.length > 0 ? 'denied' : 'allowed'}`);
    }
    t.strictSame(unmet([...DENIALS, 'duplicate-claim', 'update denied', 'update allowed', 'create allowed'], met), []);
  });

  t.test('on files alone: a set passes if the API server admits all of it, in some order', async (t) => {
    const report = await check(fresh.flatMap(({ namespaces, objects }) => [...namespaces, ...objects]).reverse());
    const met = new Set<string>();
    async function apply(objects: object[]) {
      const denied = new Map();
      for (const object of objects) {
        const { violations } = await submit('POST', collectionOf(object), object);
        if (violations.length > 0) denied.set(object, violations);
      }
      return denied.size > 0 && denied.size < objects.length ? apply([...denied.keys()]) : denied;
    }
    // Half as many, since the webhook limits the rate of its live reads.
    for (const { name, objects } of fresh.slice(0, SNAPSHOTS / 2)) {
      const denied = await apply(objects);
      const flagged = objects.filter((object) => about(report, object).some(({ severity }) => severity !== 'warning'));
      t.equal(flagged.length > 0, denied.size > 0, `${name} passes both or neither`, { objects });
      met.add(denied.size > 0 ? 'denied' : 'admitted');
      for (const rule of [...denied.values()].flat()) met.add(rule);
      const [[object, violations] = []] = denied;
      if (denied.size !== 1 || flagged.length !== 1) continue;
      const findings = about(report, object);
      if (rulesOf(findings, 'not-checked').length > 0) t.strictSame(violations, ['paasns-outside-hierarchy']);
      else t.strictSame(rulesOf(findings, 'violation'), violations, `${name} fails for the same reasons`);
    }
    t.strictSame(unmet([...DENIALS, 'denied', 'admitted'], met), []);
  });

  t.test('on Pods: the same group, policy and warnings', async (t) => {
    const pods = volumes.map(({ pod }) => pod);
    const reports = [
      await check(pods, '--cluster'),
      await check([...pods, ...STORAGE, ...volumes.flatMap(({ objects }) => objects)]),
    ];
    const met = new Set<string>();
    for (const [index, app] of pods.entries()) {
      const { body, warnings } = await submit('POST', `${collectionOf(app)}?dryRun=All`, app);
      const { fsGroup, fsGroupChangePolicy } = body.spec.securityContext;
      for (const report of reports) {
        const prediction = report.workloads[index];
        const said = [prediction.fsGroup, prediction.fsGroupChangePolicy, rulesOf(about(report, app), 'warning')];
        t.strictSame(said, [fsGroup, fsGroupChangePolicy, warnings], pathOf(app));
        met.add(prediction.outcome);
      }
    }
    const outcomes = [
      'injected',
      'kept',
      'opted-out',
      'no-affected-volume',
      'may-run-as-root',
      'private-files',
      'existing-data',
      'group-conflict',
    ];
    t.strictSame(unmet(outcomes, met), []);
    t.notOk(met.has('not-checked'));
  });

  t.test('on an entry with no value', async (t) => {
    const [{ spec }] = await create(cluster, {
      ...paas('nulls'),
      spec: { ...paas('nulls').spec, namespaces: { x: null } },
    });
    t.strictSame(spec.namespaces, {}, 'the API server drops it, as check says');
  });
});
