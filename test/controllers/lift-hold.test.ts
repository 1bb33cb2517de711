import t from 'tap';
import { keepHoldLifted } from '../../src/controllers/claims/lift-hold.ts';
import { Client } from '../../src/kube/client.ts';
import { loadCredentials } from '../../src/kube/credentials.ts';
import { startCluster } from '../support/cluster.ts';
import { claim } from '../support/objects.ts';
import { eventually } from '../support/processes.ts';

const CLAIMS = '/api/v1/namespaces/default/persistentvolumeclaims';
const LABEL = 'paasgate.io/has-group';

t.test('a claim that cannot be changed does not keep the hold on the others', async (t) => {
  const cluster = await startCluster();
  t.teardown(cluster.stop);
  for (const name of ['a', 'b']) {
    await cluster.must('POST', CLAIMS, {
      ...claim(`default/${name}`),
      metadata: { name, labels: { [LABEL]: 'true' } },
    });
  }
  const rbac = '/apis/rbac.authorization.k8s.io/v1';
  const metadata = { name: 'only-b' };
  const rule = { apiGroups: [''], resources: ['persistentvolumeclaims'] };
  const rules = [
    { ...rule, verbs: ['list'] },
    { ...rule, verbs: ['patch'], resourceNames: ['b'] },
  ];
  const binding = { roleRef: { kind: 'ClusterRole', ...metadata }, subjects: [{ kind: 'User', ...metadata }] };
  await cluster.must('POST', `${rbac}/clusterroles`, { metadata, rules });
  await cluster.must('POST', `${rbac}/clusterrolebindings`, { metadata, ...binding });
  const client = new Client(loadCredentials({ kubeconfig: cluster.kubeconfig, as: metadata.name }));
  await eventually(() => client.call(CLAIMS));

  const firstRound = new AbortController();
  await keepHoldLifted(client, { warn: ({ cause }) => firstRound.abort(cause) }, firstRound.signal);
  t.match(firstRound.signal.reason, /"a" is forbidden/);
  const { items } = await cluster.must('GET', `${CLAIMS}?labelSelector=${LABEL}`);
  t.strictSame(
    items.map(({ metadata }) => metadata.name),
    ['a'],
  );
});
