import { installCertManagerCrds, playCertManager } from '../install/cert-manager.ts';
import { offlineManifests } from '../install/copy.ts';
import { eventually } from '../../support/processes.ts';
import type { NodeCluster } from './node-cluster.ts';
import { drivers } from './storage.ts';
import { claimVolume, podFor, SLOW, workspace } from './workloads.ts';

export const PAASGATE = ['--namespace=paasgate-system'];
export const SERVICE_NAME = 'paasgate.paasgate-system.svc';

export const replicas = async (cluster: NodeCluster) =>
  (await cluster.must('GET', '/api/v1/namespaces/paasgate-system/pods')).items;

/** Prints a JavaScript expression in one of paasgate's containers, which have no shell. */
export const inReplica = (cluster: NodeCluster, expression: string) =>
  cluster.mustKubectl([...PAASGATE, 'exec', 'deployment/paasgate', '--', 'node', '--print', expression]);

/** Waits until no Pod of an earlier revision is left. `rollout status` alone does not wait for the last one to stop. */
export async function rolledOut(cluster: NodeCluster) {
  await cluster.mustKubectl([...PAASGATE, 'rollout', 'status', 'deployment/paasgate', `--timeout=${SLOW}ms`]);
  await eventually(async () => (await replicas(cluster)).every(({ metadata }) => !metadata.deletionTimestamp), SLOW);
}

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

/** As docs/install.md says. */
export async function testInstall(t, cluster: NodeCluster) {
  await installCertManagerCrds(cluster);
  await cluster.mustKubectl(['create', '-k', 'manifests/trial-crds']);
  const manifests = offlineManifests();
  const applied = await cluster.kubectl(['apply', '-k', manifests]);
  t.match(applied, { code: 0, stderr: /^# Warning: 'vars' is deprecated.*\n$/ }, 'the API server has no warning');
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

  await cluster.mustKubectl(['apply', '-k', manifests]);
  const { webhooks } = JSON.parse(
    await cluster.mustKubectl(['get', 'mutatingwebhookconfiguration/paasgate', '-ojson']),
  );
  t.ok(
    webhooks.every(({ clientConfig }) => clientConfig.caBundle),
    'a second apply keeps the injected CA',
  );
}
