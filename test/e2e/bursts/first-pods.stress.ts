// A burst must fit in the webhook's timeout, so .taprc runs this folder with nothing beside it.
import pMap from 'p-map';
import t from 'tap';
import { startCluster } from '../../support/cluster.ts';
import { claim, namespace, pod } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { admit, installPolicies } from '../../support/storage.ts';
import { STORAGE } from '../../support/verdicts.ts';
import { create, register, startWebhook } from '../../support/webhook.ts';

t.test('600 first Pods at once, each in its own namespace, all get a group and a record', async (t) => {
  const cluster = await startCluster();
  await create(cluster, ...STORAGE);
  await installPolicies(cluster);
  const homes = Array.from({ length: 600 }, (_, index) => `burst-${index}`);
  const prepare = (home: string) =>
    create(cluster, namespace(home), claim(`${home}/data`, { storageClassName: 'file' }));
  await pMap(homes, prepare, { concurrency: 16 });
  const webhook = await startWebhook(cluster);
  t.teardown(() => Promise.all([webhook.stop(), cluster.stop()]));
  await register(cluster, webhook);

  const answers = await Promise.all(homes.map((home) => admit(cluster, pod(`${home}/app`, ['data']))));
  t.strictSame(new Set(answers.map(({ fsGroup, reason }) => fsGroup ?? reason)), new Set([65532]));
  const recorded = '/api/v1/persistentvolumeclaims?labelSelector=paasgate.io/has-group';
  await eventually(async () => (await webhook.metric('paasgate_records_total', { result: 'ok' })) === homes.length);
  t.equal((await cluster.must('GET', recorded)).items.length, homes.length);
  t.equal(await webhook.metric('paasgate_live_reads_total', { resource: 'pods' }), 0, 'with no read of Pods');
});
