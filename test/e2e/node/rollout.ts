import { setTimeout as sleep } from 'node:timers/promises';
import { groupProbe, inReplica, PAASGATE, rolledOut } from './install.ts';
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

export async function testRollingRestart(t, cluster: NodeCluster) {
  const space = await workspace(cluster, 'rollout');
  await space.newClaim('data', drivers.File);
  const plan = { user: 2000, script: 'true', volumes: [claimVolume('data')] };
  await space.runPod(plan);

  // A call that fails is an error for a Paas, and silence for a Pod. Each stream returns what went wrong.
  const streams = {
    async 'Paas applies'(count: number) {
      const headers = { 'content-type': 'application/apply-patch+yaml' };
      const paas = paasNamed('steady', { [`app${count}`]: {} });
      const { status, body } = await cluster.request('PATCH', `${PAASES}/steady?fieldManager=test`, paas, headers);
      return status >= 300 && body.message;
    },
    async 'Pod creations'() {
      const { body } = await cluster.request('POST', `${space.path}/pods?dryRun=All`, podFor(plan));
      return body.spec?.securityContext.fsGroup !== 65532 && (body.message ?? 'no fsGroup');
    },
  };
  let restarting = true;
  const running = Object.entries(streams).map(async ([name, send]) => {
    const faults: string[] = [];
    let count = 0;
    for (; restarting; await sleep(10)) faults.push(await send(count++));
    return { name, count, faults: faults.filter(Boolean) };
  });

  try {
    await cluster.mustKubectl([...PAASGATE, 'rollout', 'restart', 'deployment/paasgate']);
    await rolledOut(cluster);
  } finally {
    restarting = false;
  }
  for (const { name, count, faults } of await Promise.all(running)) {
    t.ok(count >= 10, `${count} ${name} went in during the restart`);
    t.strictSame(faults, [], 'and paasgate answered them all');
  }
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
