// Storage on a test cluster: the real PV binder, and the part that a provisioner plays.
import type { Cluster } from './cluster.ts';
import { startControllers } from './controllers.ts';
import { claim, collectionOf, pathOf, persistentVolume, pod } from './objects.ts';
import { eventually } from './processes.ts';
import { create, manifest } from './webhook.ts';

export const startBinder = (cluster: Cluster) =>
  startControllers(cluster, ['persistentvolume-binder-controller'], ['--pvclaimbinder-sync-period=1s']);

export const untilBound = (cluster: Cluster, object) =>
  eventually(async () => (await cluster.must('GET', pathOf(object))).status.phase === 'Bound');

/** Makes a stored claim's volume as external-provisioner does, and waits for the binder. */
export async function provision(cluster: Cluster, object) {
  const { metadata, spec } = await cluster.must('GET', pathOf(object));
  const { namespace, name, uid } = metadata;
  const volume = persistentVolume(`pvc-${uid}`, {
    driver: 'file.test',
    storageClassName: spec.storageClassName,
    claimRef: { namespace, name, uid },
    metadata: { annotations: { 'pv.kubernetes.io/provisioned-by': 'file.test' } },
  });
  await create(cluster, volume);
  await untilBound(cluster, object);
}

export const recordOn = async (cluster: Cluster, place: string) =>
  (await cluster.must('GET', pathOf(claim(place)))).metadata.annotations?.['paasgate.io/fs-group'];

/** Applies the shipped admission policies, and waits until they are in force. No paasgate may be registered yet. */
export async function installPolicies(cluster: Cluster) {
  const objects = ['base/claim-policy.yaml', 'base/hold-policy.yaml'].flatMap(manifest);
  await cluster.mustKubectl(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }));
  const probe = claim('default/hold-probe', { group: 1, metadata: { labels: { 'paasgate.io/has-group': 'true' } } });
  await create(cluster, probe);
  const held = pod('default/hold-probe', ['hold-probe']);
  await eventually(
    async () => (await cluster.request('POST', `${collectionOf(held)}?dryRun=All`, held)).status === 403,
  );
  await cluster.must('DELETE', pathOf(probe));
}

/** Creates a Pod, and returns what its creator learns. */
export async function admit(cluster: Cluster, object, query = '') {
  const { body, headers, status } = await cluster.request('POST', collectionOf(object) + query, object);
  const { fsGroup, fsGroupChangePolicy } = body.spec?.securityContext ?? {};
  const reason = body.metadata.annotations?.['paasgate.io/fs-group-reason'] ?? body.message;
  return { status, fsGroup, fsGroupChangePolicy, reason, warning: headers.warning };
}

/** Waits until the claim reconciler has seen every Pod that is stored now, and has nothing left to do. */
export async function untilReconciled(cluster: Cluster, webhook) {
  const path = '/api/v1/pods?labelSelector=paasgate.io/injected-group,paasgate.io/injected-group!=none';
  const { items } = await cluster.must('GET', path);
  await eventually(
    async () => (await webhook.metric('paasgate_cache_objects', { resource: 'groupedpods' })) === items.length,
  );
  await eventually(async () => (await webhook.metric('paasgate_records_due')) === 0);
}
