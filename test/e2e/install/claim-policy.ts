import type { Cluster } from '../../support/cluster.ts';
import { eventually } from '../../support/processes.ts';

const GROUP = 'paasgate.io/fs-group';
const owner = { apiVersion: 'v1', kind: 'ConfigMap', name: 'gone', uid: '0d6f8a52-3c1e-4b7a-9f10-5e2c7d9b4a61' };

const forbidden = {
  'add an owner': { metadata: { ownerReferences: [owner] } },
  'add a label': { metadata: { labels: { team: 'b' } } },
  'slip a label in beside its own': { metadata: { labels: { 'paasgate.io/has-group': 'true', team: 'b' } } },
  'add a finalizer': { metadata: { finalizers: ['example.com/keep', 'example.com/more'] } },
  'remove the finalizers': { metadata: { finalizers: null } },
  'set generateName': { metadata: { generateName: 'other-' } },
  'add another annotation': { metadata: { annotations: { other: 'a' } } },
  'change another annotation': { metadata: { annotations: { note: 'changed' } } },
  'remove another annotation': { metadata: { annotations: { note: null } } },
  'slip a change in beside its record': { metadata: { annotations: { [GROUP]: '7', note: 'changed' } } },
  'bind the claim': { spec: { volumeName: 'someone-elses' } },
};

/** For a cluster on which the manifests are applied. */
export async function testClaimPolicy(t, cluster: Pick<Cluster, 'must' | 'request'>, namespace = 'paasgate-system') {
  const claims = '/api/v1/namespaces/default/persistentvolumeclaims';
  const spec = { accessModes: ['ReadWriteOnce'], storageClassName: '', resources: { requests: { storage: '1Gi' } } };
  const metadata = { name: 'noted', annotations: { note: 'kept' }, finalizers: ['example.com/keep'] };
  await cluster.must('POST', claims, { metadata, spec });
  await cluster.must('POST', claims, { metadata: { name: 'bare' }, spec });
  const asPaasgate = (method: string, path: string, body?: unknown) =>
    cluster.request(method, `${claims}/${path}`, body, {
      'impersonate-user': `system:serviceaccount:${namespace}:paasgate`,
    });
  // A new policy takes a moment to load.
  await eventually(async () => {
    const { body } = await asPaasgate('PATCH', 'noted?dryRun=All', forbidden['add a label']);
    return body.message?.includes('paasgate-claims');
  });

  for (const [name, group] of [
    ['bare', '1000'],
    ['noted', '1000'],
    ['noted', '2000'],
  ]) {
    const { body } = await asPaasgate('PATCH', name, {
      metadata: { annotations: { [GROUP]: group }, labels: { 'paasgate.io/has-group': 'true' } },
    });
    t.match(body, { metadata: { annotations: { [GROUP]: group } } }, `it can record ${group} on the claim "${name}"`);
  }
  for (const [what, patch] of Object.entries(forbidden)) {
    const refusal = { status: 403, body: { message: /denied request: paasgate may/ } };
    t.match(await asPaasgate('PATCH', 'noted', patch), refusal, `it cannot ${what}`);
  }
  t.equal(
    (await asPaasgate('PATCH', 'noted/status', { status: { phase: 'Lost' } })).status,
    403,
    'nor write the status',
  );
  t.equal((await asPaasgate('DELETE', 'noted')).status, 403, 'nor delete the claim');
  const byAdmin = await cluster.request('PATCH', `${claims}/noted`, forbidden['add a label']);
  t.equal(byAdmin.status, 200, 'other users are not held to this');
}
