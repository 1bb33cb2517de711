// The steps of "From a kustomize install" in docs/install.md.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { playCertManager } from '../install/cert-manager.ts';
import { HELM, helmUpgrade } from '../../support/helm.ts';
import { eventually, mustRun } from '../../support/processes.ts';
import { groupProbe, replicas, rolledOut, upgrade, webhookPaths } from './install.ts';
import type { NodeCluster } from './node-cluster.ts';
import { testUninstall } from './removal.ts';
import { underLoad } from './rollout.ts';

const NAMESPACE = 'paasgate-system';
// Helm 3 does not apply on the server, so it meets no conflicts.
const FORCE = (await mustRun(HELM, ['version', '--short'])).startsWith('v3') ? [] : ['--force-conflicts'];
const TAKE_OVER = ['--take-ownership', ...FORCE];

export async function testUpgradeFromFirstRelease(t, cluster: NodeCluster) {
  const manifests = join(process.env.PAASGATE_SANDBOX!, '0.1.0/manifests');
  if (!existsSync(manifests)) return t.skip('this clone does not have the commit of 0.1.0');
  await cluster.mustKubectl(['apply', '-k', manifests]);
  await playCertManager(cluster);
  await rolledOut(cluster, NAMESPACE);
  await eventually(await groupProbe(cluster, 'first-release'));
  const images = async () => (await replicas(cluster, NAMESPACE)).map(({ spec }) => spec.containers[0].image);
  t.match(await images(), [/released/, /released/], '0.1.0 runs');

  await underLoad(t, cluster, 'taken-over', async () => {
    const refusal = { code: 1, stderr: /would refuse calls at the new secret paths/ };
    t.match(await helmUpgrade(cluster, NAMESPACE, {}, ...TAKE_OVER), refusal, 'one step alone is refused');
    await upgrade(cluster, { holdPods: false, secretPath: { required: false } }, NAMESPACE, ...TAKE_OVER);
    await upgrade(cluster, {}, NAMESPACE, ...FORCE);
  });
  t.match(await images(), [/^paasgate:/, /^paasgate:/], 'the new image runs');
  t.match(await webhookPaths(cluster), [/^\/validate\/\w{32}$/, /^\/mutate\/\w{32}$/], 'at secret paths');
  await testUninstall(t, cluster, NAMESPACE);
}
