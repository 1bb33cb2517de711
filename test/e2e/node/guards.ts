import { testClaimPolicy } from '../install/claim-policy.ts';
import { namespace, paas, paasNs, review } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { create } from '../../support/webhook.ts';
import { enableController, NAMESPACE, PAASGATE, replicas, webhookPaths } from './install.ts';
import type { NodeCluster } from './node-cluster.ts';
import { drivers } from './storage.ts';
import { claimVolume, podFor, SLOW, workspace } from './workloads.ts';

/** Runs in a Pod, and prints the status that a review gets at each path. */
const CALLER = `
  const [host, body, ...paths] = process.argv.slice(1);
  const headers = { 'content-type': 'application/json' };
  Promise.all(paths.map((path) => fetch('https://' + host + path, { method: 'POST', headers, body })))
    .then((answers) => console.log(answers.map(({ status }) => status).join()));`;

export async function testGuards(t, cluster: NodeCluster) {
  await t.test('a Pod that calls the port gets no verdict', (t) => testClosedPort(t, cluster));
  await t.test('the service account can change nothing else on a claim', (t) => testClaimPolicy(t, cluster, NAMESPACE));
  await t.test("paasgate's own Pods are neither changed nor held", (t) => testSelfExclusion(t, cluster));
  await t.test('the controller makes the namespaces of a Paas, and no others', (t) => testControllerPolicy(t, cluster));
}

async function testControllerPolicy(t, cluster: NodeCluster) {
  await enableController(cluster);
  await create(cluster, paas('guarded', { namespaces: ['app'] }));
  await t.resolves(eventually(() => cluster.must('GET', '/api/v1/namespaces/guarded-app'), SLOW));
  const asController = { 'impersonate-user': `system:serviceaccount:${NAMESPACE}:paasgate-controller` };
  const { body } = await cluster.request('POST', '/api/v1/namespaces', namespace('unasked'), asController);
  t.match(body.message, /paasgate-controller-namespaces.* denied/);
}

async function testClosedPort(t, cluster: NodeCluster) {
  const space = await workspace(cluster, 'caller');
  const { spec } = await cluster.must('GET', `/api/v1/namespaces/${NAMESPACE}/services/paasgate`);
  const paths = await webhookPaths(cluster);
  const tried = ['/validate', '/mutate', `/validate/${'0'.repeat(32)}`, paths[0]];
  const container = {
    name: 'main',
    image: (await replicas(cluster))[0].spec.containers[0].image,
    command: [
      'node',
      '--no-warnings',
      '--eval',
      CALLER,
      spec.clusterIP,
      JSON.stringify(review(paasNs('a/b'))),
      ...tried,
    ],
    env: [{ name: 'NODE_TLS_REJECT_UNAUTHORIZED', value: '0' }],
  };
  const pod = { metadata: { name: 'caller' }, spec: { restartPolicy: 'Never', containers: [container] } };
  await cluster.must('POST', `${space.path}/pods`, pod);
  const statuses = await eventually(() => cluster.must('GET', `${space.path}/pods/caller/log`), SLOW);
  t.equal(statuses, '404,404,404,200\n', 'unless it knows the path');

  const log = await cluster.mustKubectl([...PAASGATE, 'logs', '--selector=app.kubernetes.io/name', '--tail=-1']);
  t.match(log, 'refused a request', 'the log tells of it');
  for (const path of paths) t.notMatch(log, path.slice(-32), 'and has no secret');
}

/** The same Pod on the same claim, in paasgate's namespace and in another. */
async function testSelfExclusion(t, cluster: NodeCluster) {
  const claim = {
    metadata: {
      name: 'grouped',
      labels: { 'paasgate.io/has-group': 'true' },
      annotations: { 'paasgate.io/fs-group': '4000' },
    },
    spec: {
      accessModes: ['ReadWriteOnce'],
      storageClassName: drivers.File.name,
      resources: { requests: { storage: '1Gi' } },
    },
  };
  const pod = podFor({ user: 2000, script: 'true', volumes: [claimVolume('grouped')] });
  const [own, other] = [`/api/v1/namespaces/${NAMESPACE}`, (await workspace(cluster, 'not-excluded')).path];
  const admit = (path: string) => cluster.request('POST', `${path}/pods?dryRun=All`, pod);
  for (const path of [own, other]) await cluster.must('POST', `${path}/persistentvolumeclaims`, claim);
  await eventually(async () => (await admit(other)).body.spec.securityContext.fsGroup === 4000);
  const { status, body } = await admit(own);
  t.strictSame([status, body.spec?.securityContext], [201, {}]);
}
