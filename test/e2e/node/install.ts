import { installCertManagerCrds, playCertManager } from '../install/cert-manager.ts';
import { helmUpgrade } from '../../support/helm.ts';
import { eventually } from '../../support/processes.ts';
import type { NodeCluster } from './node-cluster.ts';
import { drivers } from './storage.ts';
import { claimVolume, podFor, SLOW, workspace } from './workloads.ts';

/** Not the default, so that each step also shows that nothing depends on that. */
export const NAMESPACE = 'platform-webhooks';
export const PAASGATE = [`--namespace=${NAMESPACE}`];
export const SERVICE_NAME = `paasgate.${NAMESPACE}.svc`;

export const replicas = async (cluster: NodeCluster, namespace = NAMESPACE) =>
  (await cluster.must('GET', `/api/v1/namespaces/${namespace}/pods?labelSelector=app.kubernetes.io/name=paasgate`))
    .items;

/** Prints a JavaScript expression in one of paasgate's containers, which have no shell. */
export const inReplica = (cluster: NodeCluster, expression: string) =>
  cluster.mustKubectl([...PAASGATE, 'exec', 'deployment/paasgate', '--', 'node', '--print', expression]);

/** Waits until no Pod of an earlier revision is left. `rollout status` alone does not wait for the last one to stop. */
export async function rolledOut(cluster: NodeCluster, namespace = NAMESPACE) {
  await cluster.mustKubectl(['-n', namespace, 'rollout', 'status', 'deployment', `--timeout=${SLOW}ms`]);
  const isLeaving = ({ metadata }) => metadata.deletionTimestamp;
  await eventually(async () => !(await replicas(cluster, namespace)).some(isLeaving), SLOW);
}

/** Upgrades the release to these values alone, and waits for the rollout. */
export async function upgrade(cluster: NodeCluster, values = {}, namespace = NAMESPACE, ...flags: string[]) {
  const { code, stderr } = await helmUpgrade(cluster, namespace, values, ...flags);
  if (code !== 0) throw new Error(stderr);
  await rolledOut(cluster, namespace);
}

/** Adds the controller to the release, with these other values. */
export async function enableController(cluster: NodeCluster, values = {}) {
  const { code, stderr } = await helmUpgrade(cluster, NAMESPACE, { ...values, controller: { enabled: true } });
  if (code !== 0) throw new Error(stderr);
  await playCertManager(cluster);
  await rolledOut(cluster);
}

/** The webhook configuration `validating` or `mutating`, as it is stored. */
export const configuration = (cluster: NodeCluster, kind: string) =>
  cluster.must('GET', `/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations/paasgate`);

/** The paths that the API server calls: the tenancy webhook's, and the Pod webhook's. */
export const webhookPaths = (cluster: NodeCluster): Promise<string[]> =>
  Promise.all(
    ['validating', 'mutating'].map(
      async (kind) => (await configuration(cluster, kind)).webhooks[0].clientConfig.service.path,
    ),
  );

/** Returns a function that asks which group a non-root Pod with a new claim would be given. */
export async function groupProbe(cluster: NodeCluster, namespace: string) {
  const space = await workspace(cluster, namespace);
  let claims = 0;
  return async () => {
    const name = `claim-${claims++}`;
    await space.newClaim(name, drivers.File);
    const pod = podFor({ user: 2000, script: 'true', volumes: [claimVolume(name)] });
    return (await cluster.must('POST', `${space.path}/pods?dryRun=All`, pod)).spec.securityContext.fsGroup;
  };
}

/** As the README says. */
export async function testInstall(t, cluster: NodeCluster) {
  await installCertManagerCrds(cluster);
  await cluster.mustKubectl(['create', '-k', 'manifests/trial-crds']);
  t.match(await helmUpgrade(cluster, NAMESPACE), { code: 0, stderr: /^$/ }, 'the chart installs without a warning');
  await playCertManager(cluster);
  await rolledOut(cluster);

  const injectedGroup = await groupProbe(cluster, 'install');
  t.equal(await eventually(injectedGroup), 65532, 'the API server reaches paasgate through its Service');

  t.match(await inReplica(cluster, 'process.version'), /^v24\./, 'it runs on Node 24');
  t.equal(await inReplica(cluster, 'process.getuid()'), '65532\n', 'not as root');
  t.match(
    await inReplica(cluster, `fs.readFileSync('/proc/mounts', 'utf8')`),
    /^\S+ \/ \S+ ro,/m,
    'on a read-only root',
  );

  for (const name of ['paasgate-claims', 'paasgate-hold']) {
    const policy = `/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${name}`;
    const typeCheck = await eventually(async () => (await cluster.must('GET', policy)).status.typeChecking);
    t.strictSame(typeCheck, {}, `${name} passes the cluster's type check`);
  }
}
