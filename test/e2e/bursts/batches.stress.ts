// What a GitOps controller sends on its first sync.
import t from 'tap';
import { startApiProxy } from '../../support/api-proxy.ts';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { namespace, paas, paasNs } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { startReplicas } from '../../support/replicas.ts';
import { verdictOn } from '../../support/verdicts.ts';
import { create, register } from '../../support/webhook.ts';

t.test('batches pass whole, and a rival needs no list of all PaasNS', async (t) => {
  const cluster = await startCluster();
  await installPaasCrds(cluster);
  for (const name of ['team', 'team-a'])
    await create(cluster, paas(name, { namespaces: ['home'] }), namespace(`${name}-home`, name));
  const proxy = await startApiProxy(cluster);
  const settings = { fsGroup: { mode: 'off' } };
  const service = await startReplicas(cluster, { settings, kubeconfig: proxy.kubeconfig });
  t.teardown(() => Promise.all([service.stop(), proxy.stop(), cluster.stop()]));
  await register(cluster, service);
  const store = (object) => verdictOn(cluster, object, '');
  const atOnce = async (length: number, make: (index: number) => object) =>
    new Set(await Promise.all(Array.from({ length }, (_, index) => store(make(index)))));

  proxy.calls.length = 0;
  t.strictSame(await atOnce(300, (i) => paas(`team-new${i}`, { namespaces: ['dev', 'prod'] })), new Set(['allowed']));
  t.strictSame(await atOnce(1000, (i) => paasNs(`team-a-home/n${i}`)), new Set(['allowed']));
  for (const replica of service.replicas)
    await eventually(async () => (await replica.metric('paasgate_cache_objects', { resource: 'paasns' })) === 1000);
  await create(cluster, namespace('team-a-n0', 'team-a'));
  t.match(await store(paasNs('team-home/a-n0')), 'namespace-already-claimed');
  t.equal(await store(paasNs('team-home/a-free')), 'allowed');
  t.strictSame(
    proxy.calls.filter(({ url, isWatch }) => !isWatch && url.includes('v1alpha2/paasns?')),
    [],
  );
});
