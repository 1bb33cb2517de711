// `audit --write-reports`, with the shipped rights. OPENREPORTS_CRDS names a folder with the real CRDs to use.
import t from 'tap';
import { paasgate } from '../support/cli.ts';
import { startCluster } from '../support/cluster.ts';
import { installPaasCrds, REPORT_CRDS } from '../support/crds.ts';
import { claim, namespace, paas, paasNs, pathOf, pod } from '../support/objects.ts';
import { eventually } from '../support/processes.ts';
import { STORAGE } from '../support/verdicts.ts';
import { create, manifest } from '../support/webhook.ts';

const API = '/apis/openreports.io/v1alpha1';
const cluster = await startCluster();
t.teardown(cluster.stop);
await installPaasCrds(cluster);
await create(cluster, ...STORAGE, namespace('paasgate-system'), ...manifest('audit/rbac.yaml'));
const tokenPath = '/api/v1/namespaces/paasgate-system/serviceaccounts/paasgate-audit/token';
const kubeconfig = cluster.kubeconfigFor({ token: (await cluster.must('POST', tokenPath, { spec: {} })).status.token });

const audit = (...flags: string[]) => paasgate(['audit', '--write-reports', `--kubeconfig=${kubeconfig}`, ...flags]);
const reportPath = (home: string, name = 'paasgate') => `${API}/namespaces/${home}/reports/${name}`;
const reportIn = (home: string) => cluster.must('GET', reportPath(home));
const allReports = async () =>
  (await Promise.all(['reports', 'clusterreports'].map((plural) => cluster.must('GET', `${API}/${plural}`)))).flatMap(
    ({ items }) => items,
  );
const brief = ({ results }) =>
  results.map(({ result, policy, resources }) => `${result} ${policy} ${resources[0].name}`);
const missed = (home: string) => [
  claim(`${home}/data`, { storageClassName: 'file', group: 7 }),
  pod(`${home}/app`, ['data']),
];

t.test('without the CRDs it says what is missing', async (t) => {
  t.match(await audit(), { code: 1, stderr: /^paasgate: .*install the OpenReports CRDs\n$/ });
  t.match(await audit('-n', 'default'), { code: 2, stderr: /cannot be used with/ });
  const real = process.env.OPENREPORTS_CRDS;
  if (real) await cluster.mustKubectl(['create', '-f', real]);
  else await create(cluster, ...REPORT_CRDS);
  await eventually(async () => (await cluster.must('GET', API)).resources.length === 2);
});

t.test("each namespace gets its own findings, and no other tenant's name", async (t) => {
  await create(
    cluster,
    ...[paas('a', { namespaces: ['n'] }), paas('a-rival', { namespaces: ['x'] }), namespace('a-n', 'a')],
    ...[paasNs('a-n/rival-x'), ...missed('a-n'), namespace('b'), ...missed('b'), namespace('clean')],
    ...[namespace('platform'), ...missed('platform')],
  );
  const flag = '--webhook-namespace=platform';
  t.match(await audit(flag), { code: 0, stdout: /Reports: 3 written, 0 removed, 0 unchanged/, stderr: /^$/ });
  await cluster.must('DELETE', pathOf(pod('platform/app', [])));
  const reports = await allReports();
  t.strictSame(
    reports.map((report) => [report.metadata.namespace, ...brief(report)]),
    [
      ['a-n', 'fail namespace-already-claimed rival-x', 'fail missed-group app'],
      ['b', 'fail missed-group app'],
      [undefined, 'fail namespace-already-claimed a-rival'],
    ],
  );
  t.strictSame(reports[0].summary, { pass: 0, fail: 2, warn: 0, error: 0, skip: 0 });
  t.notMatch(JSON.stringify(reports[0]), /a-rival(?!-x)/);
  t.match((await paasgate(['audit', `--kubeconfig=${kubeconfig}`])).stdout, /claimed by a-rival\./, 'an admin is told');
});

t.test('it writes only what has changed, and removes what no longer holds', async (t) => {
  const before = await allReports();
  t.match((await audit()).stdout, /0 written, 0 removed, 3 unchanged/);
  t.strictSame(await allReports(), before);

  const foreign = { apiVersion: 'openreports.io/v1alpha1', kind: 'Report', metadata: { name: 'x', namespace: 'b' } };
  await create(cluster, foreign);
  await cluster.mustKubectl(['patch', 'reports', 'paasgate', '-n=a-n', '--type=merge', '-p={"summary":{"fail":0}}']);
  await cluster.must('DELETE', pathOf(pod('b/app', [])));
  await cluster.must('DELETE', pathOf(paas('a-rival')));
  await eventually(() => Date.now() / 1000 > before[0].results[1].timestamp.seconds + 1);
  t.match((await audit()).stdout, /1 written, 2 removed, 0 unchanged/);
  const [own, ...others] = await allReports();
  t.strictSame(own.results, [before[0].results[1]], 'a result keeps the time at which it was found');
  t.equal(own.summary.fail, 1);
  t.strictSame(others.map(pathOf), [reportPath('b', 'x')], "another tool's Report stays");
  const asJob = ['--as=system:serviceaccount:paasgate-system:paasgate-audit', '-n=b'];
  t.match((await cluster.kubectl(['delete', 'reports', 'x', ...asJob])).stderr, /forbidden/, 'and is out of reach');

  await audit('--warn');
  t.strictSame(brief(await reportIn('a-n')), ['warn missed-group app']);
});

t.test('a partial audit changes nothing', async (t) => {
  const before = await allReports();
  const role = await cluster.must('GET', '/apis/rbac.authorization.k8s.io/v1/clusterroles/paasgate-audit');
  const rules = role.rules.map((rule) => ({ ...rule, resources: rule.resources.filter((one) => one !== 'pods') }));
  const subjects = [{ kind: 'User', name: 'partial' }];
  const [metadata, roleRef] = [{ name: 'partial' }, { kind: 'ClusterRole', name: 'partial' }];
  await create(
    cluster,
    { ...role, metadata, rules },
    { apiVersion: role.apiVersion, kind: 'ClusterRoleBinding', metadata, roleRef, subjects },
  );
  const result = await audit(`--kubeconfig=${cluster.kubeconfig}`, '--as=partial');
  t.match(result, { code: 1, stderr: /no Report was changed.*\nYou may not list all pods/ });
  t.strictSame(await allReports(), before);
});

t.test('a namespace that refuses its Report, or is being deleted, holds up no other', async (t) => {
  for (const home of ['full', 'going', 'later']) await create(cluster, namespace(home), ...missed(home));
  const hard = { 'count/reports.openreports.io': '0' };
  const metadata = { name: 'none', namespace: 'full' };
  const [quota] = await create(cluster, { apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard } });
  await cluster.must('PUT', `${pathOf(quota)}/status`, { ...quota, status: { hard, used: hard } });
  await cluster.must('DELETE', '/api/v1/namespaces/going');
  t.match(await audit(), { code: 1, stderr: /^paasgate: cannot update 1 Report:\nnamespace full: .*quota.*\n$/ });
  t.strictSame(brief(await reportIn('later')), ['fail missed-group app']);
  await cluster.must('DELETE', pathOf(quota));
});

t.test('a Report stays small, and settles, whatever a team writes', async (t) => {
  // The emoji is cut in half where the message quotes it.
  const groups = Array.from({ length: 900 }, (_, i) => `${String(i).padEnd(79, 'x')}😀`);
  await create(cluster, paasNs('a-n/many', { groups }));
  t.match(await audit('--warn'), { code: 0 });
  const { results, summary, configuration } = await reportIn('a-n');
  t.match(summary, { fail: 900, warn: 1 });
  t.ok(Buffer.byteLength(JSON.stringify(results)) < 260 * 1024);
  t.ok(results.length > 100 && results.length < 900);
  t.equal(configuration.limits.maxResults, results.length);
  t.match((await audit('--warn')).stdout, /0 written, 0 removed/);
  await cluster.must('DELETE', pathOf(paasNs('a-n/many')));
  await audit();
  t.equal((await reportIn('a-n')).configuration, undefined);
});
