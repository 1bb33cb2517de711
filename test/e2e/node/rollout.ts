import { setTimeout as sleep } from 'node:timers/promises';
import { helmUpgrade } from '../../support/helm.ts';
import { groupProbe, inReplica, NAMESPACE, PAASGATE, replicas, rolledOut, upgrade, webhookPaths } from './install.ts';
import type { NodeCluster } from './node-cluster.ts';
import { drivers } from './storage.ts';
import { claimVolume, podFor, workspace } from './workloads.ts';

const PAASES = '/apis/cpet.belastingdienst.nl/v1alpha2/paas';
const paasNamed = (name: string, namespaces = {}) => ({
  apiVersion: 'cpet.belastingdienst.nl/v1alpha2',
  kind: 'Paas',
  metadata: { name },
  spec: { quota: {}, namespaces },
});

/** Does `change` under a steady load from a new namespace, and asserts that paasgate answered all of it. */
export async function underLoad(t, cluster: NodeCluster, name: string, change: () => Promise<void>) {
  const space = await workspace(cluster, name);
  await space.newClaim('data', drivers.File);
  const plan = { user: 2000, script: 'true', volumes: [claimVolume('data')] };
  await space.runPod(plan);

  // A call that fails is an error for a Paas, and silence for a Pod. Each stream returns what went wrong.
  const streams = {
    async 'Paas applies'(count: number) {
      const headers = { 'content-type': 'application/apply-patch+yaml' };
      const paas = paasNamed(name, { [`app${count}`]: {} });
      const { status, body } = await cluster.request('PATCH', `${PAASES}/${name}?fieldManager=test`, paas, headers);
      return status >= 300 && body.message;
    },
    async 'Pod creations'() {
      const { body } = await cluster.request('POST', `${space.path}/pods?dryRun=All`, podFor(plan));
      return body.spec?.securityContext.fsGroup !== 65532 && (body.message ?? 'no fsGroup');
    },
  };
  let changing = true;
  const running = Object.entries(streams).map(async ([name, send]) => {
    const faults: string[] = [];
    let count = 0;
    for (; changing; await sleep(20)) faults.push(await send(count++));
    return { name, count, faults: [...new Set(faults.filter(Boolean))] };
  });

  try {
    await change();
  } finally {
    changing = false;
  }
  for (const { name, count, faults } of await Promise.all(running)) {
    t.ok(count >= 10, `${count} ${name} went in meanwhile`);
    t.strictSame(faults, [], 'and paasgate answered them all');
  }
}

export async function testUpgrade(t, cluster: NodeCluster) {
  const names = async () => (await replicas(cluster)).map(({ metadata }) => metadata.name).sort();
  const [pods, paths] = [await names(), await webhookPaths(cluster)];
  await upgrade(cluster);
  t.strictSame(await names(), pods, 'an upgrade with the same values restarts nothing');

  const settings = { paas: { exempt: { users: ['velero'] } } };
  const secretPath = { seed: 'a-new-seed-of-32-or-more-characters' };
  await underLoad(t, cluster, 'steady', async () => {
    await upgrade(cluster, { settings });
    t.notSame(await names(), pods, 'new settings roll the Pods');
    t.strictSame(await webhookPaths(cluster), paths, 'and leave the secret paths');

    const refusal = { code: 1, stderr: /would refuse calls at the new secret paths/ };
    t.match(await helmUpgrade(cluster, NAMESPACE, { secretPath }), refusal, 'new paths in one step are refused');
    await upgrade(cluster, { secretPath: { required: false } });
    await upgrade(cluster, { secretPath });
    t.notOk(
      (await webhookPaths(cluster)).some((path) => paths.includes(path)),
      'and take effect in two',
    );
  });
}

/** OpenShift gives each namespace's Pods a user and a group that no image knows. */
export async function testAssignedUser(t, cluster: NodeCluster) {
  const securityContext = { runAsUser: 1000680000, runAsGroup: 0, fsGroup: 1000680000 };
  const patch = JSON.stringify({ spec: { template: { spec: { securityContext } } } });
  await cluster.mustKubectl([...PAASGATE, 'patch', 'deployment/paasgate', `--patch=${patch}`]);
  await rolledOut(cluster);
  t.equal(await inReplica(cluster, 'process.getuid()'), '1000680000\n', 'it runs as that user');
  t.equal(await (await groupProbe(cluster, 'assigned'))(), 65532, 'and answers');
}
