import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { configFlag, paasgate } from '../../support/cli.ts';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { paasNs, pod, review } from '../../support/objects.ts';
import { eventually, tempDir } from '../../support/processes.ts';
import { createTenant, STORAGE, verdictOn } from '../../support/verdicts.ts';
import { create, register, startWebhook } from '../../support/webhook.ts';

const secrets = { '/validate': 'a1'.repeat(16), '/mutate': 'b2'.repeat(16) };
function secretsFlag(files: Record<string, string>) {
  const folder = tempDir();
  for (const [route, secret] of Object.entries(files)) writeFileSync(join(folder, route), `${secret}\r\n`);
  return `--path-secrets-dir=${folder}`;
}

const cluster = await startCluster();
await installPaasCrds(cluster);
await create(cluster, ...STORAGE);
await createTenant(cluster, 'team');
const webhook = await startWebhook(cluster, { flags: [secretsFlag(secrets), '--log-level=debug'] });
t.teardown(() => Promise.all([webhook.stop(), cluster.stop()]));
const caBundle = readFileSync(webhook.tls.ca, 'base64');
await register(cluster, webhook, ({ service: { path } }) => ({
  clientConfig: { caBundle, url: `${webhook.url}${path}/${secrets[path]}` },
}));
const [stray, app] = [paasNs('default/x'), pod('team-app/app', ['data'])];

t.test('the API server gets its verdicts', async (t) => {
  t.equal(await verdictOn(cluster, stray), 'paasns-outside-hierarchy');
  t.equal(await verdictOn(cluster, app), '2000');
});

t.test('no other path gets one, and no answer, log line or metric has a secret', async (t) => {
  const secret = secrets['/mutate'];
  const reviews = await webhook.metric('paasgate_reviews_total');
  const wrong = ['', '/', `/${secret.slice(1)}`, `/${secret}0`, `/${secret}/more`, `/${'é'.repeat(32)}`, `?${secret}`];
  const said = [];
  for (const path of [...wrong.map((end) => `/mutate${end}`), `/mutate/${secrets['/validate']}`, `/${secret}`]) {
    const { status, body } = await webhook.post(path, review(app));
    t.equal(status, 404, path);
    said.push(body.message);
  }
  t.equal(await webhook.metric('paasgate_reviews_total'), reviews);
  await webhook.post(`/mutate/${secret}`, '{');
  await eventually(() => webhook.logs().some(({ code }) => code === 400));
  said.push(webhook.program.output.stderr, await (await webhook.status('/metrics')).text());
  t.notMatch(said.join(), /a1a1a1a1|b2b2b2b2/);
});

t.test('a secret that is short or missing stops the start', async (t) => {
  const tls = [`--tls-cert-file=${webhook.tls.cert}`, `--tls-key-file=${webhook.tls.key}`];
  const serve = (files) =>
    paasgate(['serve', ...tls, `--kubeconfig=${cluster.kubeconfig}`, configFlag(), secretsFlag(files)]);
  t.match(await serve({ ...secrets, '/mutate': 'short' }), { code: 2, stderr: /mutate must hold 32 to 64 of a-z/ });
  t.match(await serve({ '/mutate': secrets['/mutate'] }), { code: 2, stderr: /cannot read .*validate: no such file/ });
});

t.test('the secret that the API server quotes in an outage opens nothing about Pods', async (t) => {
  const { body } = await webhook.post(`/validate/${secrets['/validate']}`, review(app));
  t.strictSame(Object.keys(body.response).sort(), ['allowed', 'uid']);
  await webhook.stop();
  t.match(await verdictOn(cluster, stray), secrets['/validate'], 'a client whose PaasNS fails is told that one');
  const admitted = await cluster.request('POST', '/api/v1/namespaces/team-app/pods?dryRun=All', app);
  t.notMatch(JSON.stringify(admitted), secrets['/mutate'], 'and a client that makes a Pod is told none');
});
