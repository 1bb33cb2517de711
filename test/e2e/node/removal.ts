import { helm } from '../../support/helm.ts';
import { eventually } from '../../support/processes.ts';
import { NAMESPACE, replicas } from './install.ts';
import type { NodeCluster } from './node-cluster.ts';
import { SLOW } from './workloads.ts';

const STRAY = { apiVersion: 'cpet.belastingdienst.nl/v1alpha2', kind: 'PaasNS', metadata: { name: 'stray' }, spec: {} };
const CLUSTER_WIDE = [
  'clusterroles,clusterrolebindings',
  'validatingadmissionpolicies,validatingadmissionpolicybindings',
  'validatingwebhookconfigurations,mutatingwebhookconfigurations',
].join();

/** Tries a PaasNS in a namespace of no Paas. */
export const applyStray = (cluster: NodeCluster) =>
  cluster.kubectl(['create', '--dry-run=server', '-f', '-'], JSON.stringify(STRAY));

export async function emergency(cluster: NodeCluster) {
  await cluster.mustKubectl(['delete', 'validatingadmissionpolicybinding', 'paasgate-hold', '--ignore-not-found']);
  await cluster.mustKubectl(['delete', 'validatingwebhookconfiguration,mutatingwebhookconfiguration', 'paasgate']);
}

/** The install's cluster-wide objects. Those of node-age and of tenants do not count. */
export const leftOver = async (cluster: NodeCluster) =>
  (await cluster.mustKubectl(['get', CLUSTER_WIDE, '--output=name']))
    .split('\n')
    .filter((name) => /\/paasgate(?!-node-age|:paas:)/.test(name));

export async function testUninstall(t, cluster: NodeCluster, namespace = NAMESPACE) {
  const stored = async () => {
    const { items } = JSON.parse(await cluster.mustKubectl(['get', 'namespaces,pvc,paas', '-A', '--output=json']));
    const live = items.filter(({ metadata }) => !metadata.deletionTimestamp);
    return live.map(({ kind, metadata }) => `${kind} ${metadata.name} ${metadata.uid}`);
  };
  const before = await stored();
  t.notSame(await leftOver(cluster), [], 'paasgate is installed');
  t.match(await helm(cluster, ['uninstall', 'paasgate', `--namespace=${namespace}`]), { code: 0 });
  await eventually(async () => (await replicas(cluster, namespace)).length === 0, SLOW);
  const kept = await leftOver(cluster);
  t.match(kept, [/policy\..*\/paasgate-claims$/, /binding\..*\/paasgate-claims$/], 'claims stay parameters');
  await cluster.mustKubectl([
    'delete',
    'validatingadmissionpolicy,validatingadmissionpolicybinding',
    'paasgate-claims',
  ]);
  t.strictSame(await leftOver(cluster), [], 'no other webhook, policy or right is left');
  t.match(await applyStray(cluster), { code: 0 }, 'no write waits for paasgate');
  t.strictSame(await stored(), before, `all ${before.length} namespaces, claims and Paas are as they were`);
}
