// The chart beside cert-manager's own programs. `make test-cert-manager` runs this in the sandbox.
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { installCertManagerCrds } from '../install/cert-manager.ts';
import { issueCertificate } from '../../support/certificates.ts';
import { helmUpgrade } from '../../support/helm.ts';
import { eventually, start } from '../../support/processes.ts';
import { groupProbe, NAMESPACE, replicas } from './install.ts';
import { startNodeCluster } from './node-cluster.ts';
import { servedSerial, storedCertificate } from './renewal.ts';
import { underLoad } from './rollout.ts';
import { startStorage } from './storage.ts';
import { SLOW } from './workloads.ts';

const WEBHOOK_PORT = 9443;
const CONFIGURATIONS = 'validatingwebhookconfigurations,mutatingwebhookconfigurations';

t.setTimeout(900_000);
const cluster = await startNodeCluster();
const storage = await startStorage(cluster);
const programs = await startCertManager();
t.teardown(async () => {
  if (!t.passing())
    console.error(await cluster.diagnose(), ...programs.map(({ output }) => output.stderr.slice(-1500)));
  await Promise.all([storage, ...programs].map((program) => program.stop()));
  await cluster.stop();
});

async function startCertManager() {
  await installCertManagerCrds(cluster);
  const launch = (name: string, ...flags: string[]) =>
    start(
      join(process.env.CERT_MANAGER_BIN!, `cert-manager-${name}`),
      [`--kubeconfig=${cluster.kubeconfig}`, ...flags],
      {
        // cainjector ignores its own flag.
        env: { KUBECONFIG: cluster.kubeconfig },
      },
    );
  const tls = await issueCertificate(join(cluster.dir, 'cert-manager'), 'webhook');
  const serving = [`--tls-cert-file=${tls.cert}`, `--tls-private-key-file=${tls.key}`, `--secure-port=${WEBHOOK_PORT}`];
  const webhook = launch('webhook', ...serving, '--metrics-listen-address=0');
  await webhook.until(async () => (await fetch('http://127.0.0.1:6080/healthz')).ok);
  for (const [kind, path, resources, operations] of [
    ['mutating', 'mutate', ['certificaterequests'], ['CREATE']],
    ['validating', 'validate', ['*/*'], ['CREATE', 'UPDATE']],
  ]) {
    const entry = {
      name: 'webhook.cert-manager.io',
      clientConfig: { url: `https://127.0.0.1:${WEBHOOK_PORT}/${path}`, caBundle: readFileSync(tls.ca, 'base64') },
      rules: [{ apiGroups: ['cert-manager.io'], apiVersions: ['v1'], resources, operations }],
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
    };
    const collection = `/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations`;
    await cluster.must('POST', collection, { metadata: { name: 'cert-manager' }, webhooks: [entry] });
  }
  const empty = JSON.stringify({
    apiVersion: 'cert-manager.io/v1',
    kind: 'Issuer',
    metadata: { name: 'empty' },
    spec: {},
  });
  await webhook.until(async () =>
    /denied/.test((await cluster.kubectl(['create', '--dry-run=server', '-f-'], empty)).stderr),
  );
  const alone = '--leader-elect=false';
  return [webhook, launch('controller', alone), launch('cainjector', alone, '--metrics-listen-address=0')];
}

/** The different bundles that paasgate's webhooks have, each as the serial numbers of its CAs. */
async function injected() {
  const selector = '--selector=app.kubernetes.io/name=paasgate';
  const { items } = JSON.parse(await cluster.mustKubectl(['get', CONFIGURATIONS, selector, '--output=json']));
  const bundles = items.flatMap(({ webhooks }) => webhooks.map(({ clientConfig }) => clientConfig.caBundle));
  const serialsIn = (bundle = '') =>
    atob(bundle)
      .match(/-+BEGIN[^]+?END CERTIFICATE-+/g)
      ?.map((pem) => new X509Certificate(pem).serialNumber)
      .join();
  return [...new Set(bundles.map(serialsIn))];
}

/** Asks for a renewal as cmctl does. Returns the serial number of the new certificate. */
async function renew(name: string, secret: string) {
  const serial = async () => (await storedCertificate(cluster, secret)).serialNumber;
  const before = await serial();
  const path = `/apis/cert-manager.io/v1/namespaces/${NAMESPACE}/certificates/${name}`;
  await eventually(async () => {
    const certificate = await cluster.must('GET', path);
    certificate.status.conditions.push({ type: 'Issuing', status: 'True', reason: 'ManuallyTriggered' });
    return cluster.must('PUT', `${path}/status`, certificate);
  });
  await eventually(async () => (await serial()) !== before, SLOW);
  return serial();
}

async function renewAndServe() {
  const serial = await renew('paasgate', 'paasgate-tls');
  for (const pod of await replicas(cluster)) {
    await eventually(async () => (await servedSerial(cluster, pod)) === serial, SLOW);
  }
}

const install = () => helmUpgrade(cluster, NAMESPACE, { controller: { enabled: true } }, '--wait', '--timeout=5m');

await t.test('it issues the certificates, and injects the CA', async (t) => {
  await cluster.mustKubectl(['create', '-k', 'manifests/crds']);
  t.match(await install(), { code: 0, stderr: /^$/ }, "cert-manager's webhook has no warning");
  const ca = await storedCertificate(cluster, 'paasgate-ca');
  await eventually(async () => (await injected()).join() === ca.serialNumber);
  for (const name of ['paasgate', 'paasgate-controller']) {
    const certificate = await storedCertificate(cluster, `${name}-tls`);
    t.ok(certificate.verify(ca.publicKey) && certificate.checkHost(`${name}.${NAMESPACE}.svc`), name);
  }
  t.equal(await eventually(await groupProbe(cluster, 'issued')), 65532, 'the API server trusts paasgate');

  t.match(await install(), { code: 0 });
  t.strictSame(await injected(), [ca.serialNumber], 'an upgrade leaves the injected CA');
});

await t.test('it renews the certificate and the CA, and no request fails', async (t) => {
  const [ca] = await injected();
  await underLoad(t, cluster, 'renewal', async () => {
    await renewAndServe();
    t.strictSame(await injected(), [ca], 'a new certificate leaves the CA');
    const next = await renew('paasgate-ca', 'paasgate-ca');
    await renewAndServe();
    await renew('paasgate-controller', 'paasgate-controller-tls');
    await t.resolves(
      eventually(async () => (await injected()).every((serials) => serials.includes(next))),
      'a renewed CA joins every bundle',
    );
  });
  const restarts = (await replicas(cluster)).map(({ status }) => status.containerStatuses[0].restartCount);
  t.strictSame(restarts, [0, 0]);
});
