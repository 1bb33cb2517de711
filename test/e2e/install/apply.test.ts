// The manifests on a real API server. test/e2e/node runs them.
import t from 'tap';
import { startCluster } from '../../support/cluster.ts';
import { root } from '../../support/processes.ts';
import { installCertManagerCrds } from './cert-manager.ts';
import { testClaimPolicy } from './claim-policy.ts';
import { render } from './copy.ts';

const cluster = await startCluster();
t.teardown(() => cluster.stop());
await installCertManagerCrds(cluster);

await t.test('they apply without an unknown field or a warning', async (t) => {
  const namespace = ['apply', '--validate=strict', '-f', 'manifests/node-age/namespace.yaml'];
  t.match(await cluster.kubectl(namespace), { code: 0, stderr: /^$/ });
  for (const folder of ['manifests', 'manifests/node-age']) {
    const objects = await cluster.mustKubectl(['kustomize', folder]);
    t.match(await cluster.kubectl(['apply', '--validate=strict', '-f-'], objects), { code: 0, stderr: /^$/ }, folder);
  }
});

t.test("deleting the Job's install leaves the saved ages", async (t) => {
  const home = '/api/v1/namespaces/paasgate-node-age';
  const saved = await cluster.must('POST', `${home}/configmaps`, { metadata: { name: 'paasgate-node-age' } });
  const deleted = await cluster.mustKubectl(['delete', '--wait=false', '-k', 'manifests/node-age']);
  t.match(deleted, /cronjob.batch "paasgate-node-age" deleted/);
  t.equal((await cluster.must('GET', home)).status.phase, 'Active');
  t.strictSame(await cluster.must('GET', `${home}/configmaps/paasgate-node-age`), saved);
});

t.test('the namespace takes the webhook, and no Pod that could reach etcd', async (t) => {
  const admit = (spec: object) =>
    cluster.request('POST', '/api/v1/namespaces/paasgate-system/pods?dryRun=All', { metadata: { name: 'pod' }, spec });
  const deployment = await cluster.must('GET', '/apis/apps/v1/namespaces/paasgate-system/deployments/paasgate');
  const job = (await render(`${root}/manifests/node-age`)).find(({ kind }) => kind === 'CronJob').spec.jobTemplate;
  t.equal((await admit(deployment.spec.template.spec)).status, 201);
  t.match((await admit(job.spec.template.spec)).body.message, /violates PodSecurity "restricted/);
});

t.test('the service account has no access to Secrets', async (t) => {
  const canI = async (...question: string[]) =>
    (await cluster.kubectl(['auth', 'can-i', ...question, '--as=system:serviceaccount:paasgate-system:paasgate']))
      .stdout;
  t.equal(await canI('list', 'namespaces'), 'yes\n');
  for (const verb of ['get', 'list', 'watch', 'create']) {
    t.equal(await canI(verb, 'secrets', '--namespace=paasgate-system'), 'no\n', verb);
  }
});

t.test('the service account can change nothing else on a claim', (t) => testClaimPolicy(t, cluster));
