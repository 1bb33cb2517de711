// Bursts and floods through the real API server: every tenant keeps getting real verdicts.
import t from 'tap';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { claim, namespace, paas, paasNs, pod } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { createTenant, STORAGE, verdictOn } from '../../support/verdicts.ts';
import { create, register, startWebhook } from '../../support/webhook.ts';

const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
const SPREAD = times(40, (index) => `n${index}`);

const cluster = await startCluster();
await installPaasCrds(cluster);
await create(cluster, ...STORAGE, paas('loud', { namespaces: SPREAD }));
await Promise.all(SPREAD.map((name) => create(cluster, namespace(`loud-${name}`, 'loud'))));
await createTenant(cluster, 'quiet');
await Promise.all(times(30, (index) => create(cluster, claim(`quiet-app/c${index}`, { storageClassName: 'file' }))));
const webhook = await startWebhook(cluster);
t.teardown(() => Promise.all([webhook.stop(), cluster.stop()]));
await register(cluster, webhook, () => ({ timeoutSeconds: 30 }));

const verdictsOn = async (objects) => [...new Set(await Promise.all(objects.map((one) => verdictOn(cluster, one))))];

for (const [where, count, namespaces] of [
  ['in one namespace', 60, ['n0']],
  ["over a tenant's many namespaces", 130, SPREAD],
]) {
  t.test(`55 kB Pods that wait for a missing claim, ${where}, cost others nothing`, async (t) => {
    const metadata = { annotations: { filler: 'x'.repeat(55_000) } };
    let answered = 0;
    let isOver = false;
    const flood = times(count, async (index) => {
      const waiting = pod(`loud-${namespaces[index % namespaces.length]}/x`, ['missing'], { metadata });
      for (; !isOver; answered++) await verdictOn(cluster, waiting);
    });
    await eventually(() => answered >= count);
    const verdicts = await Promise.all([
      verdictsOn(times(30, (index) => pod(`quiet-app/p${index}`, [`c${index}`]))),
      verdictsOn(times(15, (index) => paas(`new${index}`))),
    ]);
    isOver = true;
    await Promise.all(flood);
    t.strictSame(verdicts, [['65532'], ['allowed']]);
  });
}

t.test('300 new Paas at once all get a verdict', async (t) => {
  t.strictSame(await verdictsOn(times(300, (index) => paas(`new${index}`, { namespaces: ['app'] }))), ['allowed']);
});

t.test('1,000 PaasNS of one tenant at once all get a verdict', async (t) => {
  const denied = times(1000, (index) => paasNs(`quiet-app/n${index}`, { groups: ['nobody'] }));
  t.strictSame(await verdictsOn(denied), ['unknown-group']);
});
