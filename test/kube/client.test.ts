import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Client } from '../../src/kube/client.ts';
import { loadCredentials } from '../../src/kube/credentials.ts';
import { startCluster } from '../support/cluster.ts';
import { serviceAccountToken } from '../support/webhook.ts';

const cluster = await startCluster();
t.teardown(cluster.stop);
const client = new Client(loadCredentials({ kubeconfig: cluster.kubeconfig }));

t.test('lists page by page', async (t) => {
  const names = [];
  for await (const page of client.pages('/api/v1/namespaces', { query: { limit: '1' } })) {
    t.equal(page.items.length, 1);
    names.push(page.items[0].metadata.name);
  }
  t.ok(names.includes('kube-system'));
});

t.test('reuses its connection', async (t) => {
  const socketOfCall = async () => {
    const response = await client.open('/version', {});
    const { socket } = response;
    await response.toArray();
    return socket;
  };
  t.ok((await socketOfCall()) === (await socketOfCall()));
});

t.test('a deletion carries its preconditions, and leaves its connection fit for the next call', async (t) => {
  const path = '/api/v1/namespaces/default/configmaps';
  const { metadata } = await cluster.must('POST', path, { metadata: { name: 'kept' } });
  const remove = (uid: string) => client.call(`${path}/kept`, { method: 'DELETE', body: { preconditions: { uid } } });
  await t.rejects(remove('another-é'), { status: 409 });
  await remove(metadata.uid);
  t.equal(await client.find(`${path}/kept`), undefined);
});

t.test("a kubeconfig's tokenFile counts from the moment that it is replaced", async (t) => {
  const file = join(cluster.dir, 'token');
  writeFileSync(file, 'expired\n');
  const client = new Client(loadCredentials({ kubeconfig: cluster.kubeconfigFor({ tokenFile: 'token' }) }));
  await t.rejects(client.call('/api/v1/namespaces'), { status: 401 });
  writeFileSync(file, `${await serviceAccountToken(cluster)}\n`);
  t.match(await client.call('/api/v1/namespaces'), { kind: 'NamespaceList' });
});
