import { cpSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { issueCertificate } from '../../support/certificates.ts';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { paasNs, review } from '../../support/objects.ts';
import { eventually, tempDir } from '../../support/processes.ts';
import { register, startWebhook } from '../../support/webhook.ts';
import { startApiProxy } from '../../support/api-proxy.ts';
import { renew, serialIn, servedSerial, startReplicas } from '../../support/replicas.ts';
import { createTenant, verdictOn } from '../../support/verdicts.ts';

const cluster = await startCluster();
t.teardown(cluster.stop);
await installPaasCrds(cluster);
await createTenant(cluster, 'team');
const [good, bad] = [paasNs('team-app/x'), paasNs('default/x')];

t.test('no call fails while both replicas are replaced, and certificates are renewed', async (t) => {
  const service = await startReplicas(cluster, { flags: ['--shutdown-delay=2'] });
  t.teardown(service.stop);
  await register(cluster, service);
  const seen = new Set<string>();
  let isOver = false;
  const load = [good, good, bad].map(async (object) => {
    while (!isOver) {
      seen.add(await verdictOn(cluster, object));
      await sleep(30);
    }
  });
  for (const index of [0, 1]) t.match(await service.replace(index), { code: 0 });
  await renew(service.replicas[0]);
  isOver = true;
  await Promise.all(load);
  t.strictSame([...seen].sort(), ['allowed', 'paasns-outside-hierarchy']);
});

t.test('after SIGTERM it sends callers away, and finishes a review that outlasts the delay', async (t) => {
  const proxy = await startApiProxy(cluster);
  t.teardown(proxy.stop);
  const webhook = await startWebhook(cluster, { kubeconfig: proxy.kubeconfig, flags: ['--shutdown-delay=2'] });
  t.equal((await webhook.post('/validate', review(good))).headers.connection, 'keep-alive');
  proxy.fault = ({ isWatch }) => (isWatch ? undefined : 'hang');
  const slow = webhook.post('/validate?timeout=5s', review(bad));
  await eventually(() => proxy.calls.some(({ url }) => url.includes('fieldSelector')));
  const exited = webhook.program.stop('SIGTERM');
  await eventually(async () => (await webhook.status('/readyz')).status === 503);
  t.match(await webhook.post('/validate', review(good)), { status: 200, headers: { connection: 'close' } });
  t.match(await slow, { status: 200, headers: { connection: 'close' } });
  t.match(await exited, { code: 0 });
});

t.test("it follows a Secret volume's symlink swap, and keeps the old pair while the new one is broken", async (t) => {
  const [dir, volume] = [tempDir(), tempDir()];
  let version = 0;
  /** As kubelet does it. */
  function publish(cert: string, key: string) {
    const folder = join(volume, `..${version++}`);
    mkdirSync(folder);
    cpSync(cert, join(folder, 'tls.crt'));
    cpSync(key, join(folder, 'tls.key'));
    symlinkSync(folder, join(volume, '..data_tmp'));
    renameSync(join(volume, '..data_tmp'), join(volume, '..data'));
  }
  const first = await issueCertificate(dir, 'first', { days: 1 });
  const second = await issueCertificate(dir, 'second', { days: 90 });
  publish(first.cert, first.key);
  for (const file of ['tls.crt', 'tls.key']) symlinkSync(`..data/${file}`, join(volume, file));
  const flags = [`--tls-cert-file=${volume}/tls.crt`, `--tls-key-file=${volume}/tls.key`];
  const webhook = await startWebhook(cluster, { dir, flags });
  t.teardown(() => webhook.stop());
  const daysLeft = async () =>
    Math.round(((await webhook.metric('paasgate_certificate_expiry_timestamp_seconds')) - Date.now() / 1000) / 86_400);

  writeFileSync(join(dir, 'empty'), '');
  for (const [cert, cause] of [
    [second.cert, 'they do not match'],
    [join(dir, 'empty'), 'holds no PEM certificate'],
  ]) {
    publish(cert, first.key);
    await eventually(() => webhook.logs().some((line) => line.cause?.includes(cause)));
    t.equal(await servedSerial(webhook), serialIn(first.cert), cause);
  }
  t.equal(await daysLeft(), 1);

  publish(second.cert, second.key);
  await eventually(async () => (await servedSerial(webhook)) === serialIn(second.cert));
  t.equal(await daysLeft(), 90);
  await register(cluster, { url: webhook.url, tls: first });
  t.equal(await verdictOn(cluster, good), 'allowed', 'under the same caBundle');
});
