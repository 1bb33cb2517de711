import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { copyManifests, render } from '../install/copy.ts';
import { issueCertificate } from '../../support/certificates.ts';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { agentFor, send } from '../../support/https.ts';
import { paasNs, pod, review } from '../../support/objects.ts';
import { eventually, freePort, root, tempDir } from '../../support/processes.ts';
import { create, register, startWebhook } from '../../support/webhook.ts';
import { createTenant, STORAGE, verdictOn } from '../../support/verdicts.ts';

// The shipped files, in another folder and with another port than 443, which needs root.
const [dir, port] = [tempDir(), await freePort()];
const client = await issueCertificate(dir, 'client');
for (const file of ['admission.yaml', 'kubeconfig.yaml']) {
  const text = readFileSync(join(root, 'manifests/client-auth/api-server', file), 'utf8');
  writeFileSync(join(dir, file), text.replaceAll('/etc/kubernetes/paasgate', dir).replace(':443', `:${port}`));
}
const cluster = await startCluster({ flags: [`--admission-control-config-file=${dir}/admission.yaml`] });
await installPaasCrds(cluster);
await create(cluster, ...STORAGE);
await createTenant(cluster, 'team');

const trusted = join(dir, 'trusted.crt');
copyFileSync(client.ca, trusted);
const servingDir = tempDir();
const serving = await issueCertificate(servingDir, 'service', { names: ['DNS:paasgate.paasgate-system.svc'] });
const flags = [`--client-ca-file=${trusted}`, `--tls-cert-file=${serving.cert}`, `--tls-key-file=${serving.key}`];
const webhook = await startWebhook(cluster, { port, dir: servingDir, flags });
t.teardown(() => Promise.all([webhook.stop(), cluster.stop()]));

const callAs = ({ cert, key }) =>
  send(`${webhook.url}/validate`, {
    agent: agentFor({ ca: serving.ca, cert, key }),
    body: review(paasNs('team-app/x')),
  });

t.test('the API server gets its verdicts, through the name of the Service', async (t) => {
  const metadata = { name: 'paasgate', namespace: 'paasgate-system' };
  const spec = { type: 'ExternalName', externalName: 'localhost' };
  await create(cluster, { apiVersion: 'v1', kind: 'Service', metadata, spec });
  const caBundle = readFileSync(serving.ca, 'base64');
  await register(cluster, webhook, ({ service }) => ({ clientConfig: { caBundle, service: { ...service, port } } }));
  t.equal(await verdictOn(cluster, paasNs('default/x')), 'paasns-outside-hierarchy');
  t.equal(await verdictOn(cluster, pod('team-app/app', ['data'])), '2000');
});

t.test('any other caller is refused, and counted', async (t) => {
  const reviews = await webhook.metric('paasgate_reviews_total');
  await t.rejects(callAs({}), 'without a certificate');
  await t.rejects(callAs(cluster.admin), "with one from the cluster's CA");
  await t.rejects(callAs(serving), "with one from paasgate's own CA");
  t.equal(await webhook.metric('paasgate_reviews_total'), reviews);
  await eventually(async () => (await webhook.metric('paasgate_handshake_failures_total')) === 3);
  const causes = await eventually(() => {
    const lines = webhook.logs().filter(({ msg }) => msg === 'a TLS handshake failed');
    return lines.length === 3 && lines.map(({ cause }) => cause);
  });
  t.match(causes.sort(), [
    /DID_NOT_RETURN_A_CERTIFICATE/,
    /SIGNATURE|ISSUER|SELF_SIGNED/,
    /SIGNATURE|ISSUER|SELF_SIGNED/,
  ]);
});

t.test('a new CA takes over without a restart', async (t) => {
  const next = await issueCertificate(tempDir(), 'next');
  copyFileSync(next.ca, trusted);
  t.match(await eventually(() => callAs(next)), { status: 200 });
  await t.rejects(callAs(client));
});

t.test('the component mounts the CA where the flag points', async (t) => {
  const folder = copyManifests('client-auth');
  copyFileSync(client.ca, join(folder, 'client-auth/ca.crt'));
  const objects = await render(folder);
  const { containers, volumes } = objects.find(({ kind }) => kind === 'Deployment').spec.template.spec;
  const [, folderName, file] = /^--client-ca-file=(.*)\/(.*)/.exec(containers[0].args.at(-1));
  const mount = containers[0].volumeMounts.find(({ mountPath }) => mountPath === folderName);
  const { configMap } = volumes.find(({ name }) => name === mount.name);
  t.equal(objects.find(({ metadata }) => metadata.name === configMap.name).data[file], readFileSync(client.ca, 'utf8'));
});
