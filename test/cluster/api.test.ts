import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Api } from '../../src/cluster/api.ts';
import { loadCredentials } from '../../src/cluster/credentials.ts';
import { startCluster } from '../support/cluster.ts';
import { serviceAccountToken } from '../support/webhook.ts';

const cluster = await startCluster();
t.teardown(cluster.stop);
const api = new Api(loadCredentials({ kubeconfig: cluster.kubeconfig }));

t.test('lists page by page', async (t) => {
  const names = [];
  for await (const page of api.pages('/api/v1/namespaces', { query: { limit: '1' } })) {
    t.equal(page.items.length, 1);
    names.push(page.items[0].metadata.name);
  }
  t.ok(names.includes('kube-system'));
});

t.test('reuses its connection', async (t) => {
  const socketOfCall = async () => {
    const response = await api.open('/version', {});
    const { socket } = response;
    await response.toArray();
    return socket;
  };
  t.ok((await socketOfCall()) === (await socketOfCall()));
});

t.test("a kubeconfig's tokenFile counts from the moment that it is replaced", async (t) => {
  const file = join(cluster.dir, 'token');
  writeFileSync(file, 'expired\n');
  const api = new Api(loadCredentials({ kubeconfig: cluster.kubeconfigFor({ tokenFile: 'token' }) }));
  await t.rejects(api.call('/api/v1/namespaces'), { status: 401 });
  writeFileSync(file, `${await serviceAccountToken(cluster)}\n`);
  t.match(await api.call('/api/v1/namespaces'), { kind: 'NamespaceList' });
});
