// Runs the real opr-paas against a test cluster, with its own CRDs, RBAC and webhooks.
import { generateKeyPairSync, publicEncrypt } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { issueCertificate } from '../../support/certificates.ts';
import type { Cluster } from '../../support/cluster.ts';
import { send } from '../../support/https.ts';
import { GROUP, namespace } from '../../support/objects.ts';
import { eventually, start } from '../../support/processes.ts';
import { create } from '../../support/webhook.ts';

const HOME = 'paas-system';
const ACCOUNT = 'paas-controller-manager';
export const OPERATOR_USER = `system:serviceaccount:${HOME}:${ACCOUNT}`;

/** The operator listens on this port of every interface, and has no flag to change that. */
const WEBHOOK_URL = 'https://127.0.0.1:9443';

export function operatorFromEnvironment() {
  const { OPR_PAAS: program, OPR_PAAS_SOURCE: source } = process.env;
  if (!program || !source) throw new Error("set OPR_PAAS to the operator's program, and OPR_PAAS_SOURCE to its source");
  const addresses = Object.values(networkInterfaces()).flat();
  if (addresses.some(({ internal }) => !internal))
    throw new Error('the operator listens on every interface, so this needs a private network: use make test-operator');
  return { program, source };
}

export async function startOperator(cluster: Cluster, { program, source }: { program: string; source: string }) {
  const tls = await issueCertificate(cluster.dir, 'operator');
  const caBundle = readFileSync(tls.ca, 'base64');
  const rendered = async (folder: string) => loadAll(await cluster.mustKubectl(['kustomize', join(source, folder)]));
  const apply = (items: object[]) =>
    cluster.mustKubectl(
      ['apply', '--server-side', `--namespace=${HOME}`, '-f', '-'],
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    );

  const crds = await rendered('manifests/crd');
  const [validation] = loadAll(readFileSync(join(source, 'manifests/webhook/manifests.yaml'), 'utf8'));
  for (const webhook of [...validation.webhooks, ...crds.flatMap(({ spec }) => spec.conversion?.webhook ?? [])])
    webhook.clientConfig = { url: WEBHOOK_URL + webhook.clientConfig.service.path, caBundle };
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  await create(cluster, namespace(HOME));
  await apply([
    ...crds,
    ...(await rendered('test/e2e/manifests/openshift')),
    ...(await rendered('test/e2e/manifests/paas-context/roles')),
    ...(await rendered('manifests/rbac')),
    validation,
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'keys', namespace: HOME },
      stringData: { privateKey0: privateKey.export({ type: 'pkcs1', format: 'pem' }) },
    },
  ]);
  await cluster.mustKubectl(['wait', '--for=condition=Established', 'crd', '--all']);

  const tokens = `/api/v1/namespaces/${HOME}/serviceaccounts/${ACCOUNT}/token`;
  const { token } = (await cluster.must('POST', tokens, { spec: {} })).status;
  const running = start(program, [
    `--kubeconfig=${cluster.kubeconfigFor({ token })}`,
    '--leader-elect',
    '--health-probe-bind-address=0',
    `--webhook-cert-path=${cluster.dir}`,
    '--webhook-cert-name=operator.crt',
    '--webhook-cert-key=operator.key',
  ]);
  await running.until(() => send(WEBHOOK_URL, { ca: readFileSync(tls.ca) }));

  return {
    running,
    versions: crds[0].spec.versions.filter(({ served }) => served).map(({ name }) => name),
    /** Creates the PaasConfig, and waits until the operator has made it active. */
    async configure(spec: object) {
      const path = `/apis/${GROUP}/v1alpha2/paasconfig`;
      const whole = { decryptKeySecret: { name: 'keys', namespace: HOME }, ...spec };
      const config = { apiVersion: `${GROUP}/v1alpha2`, kind: 'PaasConfig', metadata: { name: 'config' }, spec: whole };
      await eventually(() => cluster.must('POST', path, config));
      await cluster.mustKubectl(['wait', '--for=condition=Active', '--timeout=2m', 'paasconfig/config']);
    },
    /** A secret as the operator wants it in the Paas `paas`. */
    encrypt: (paas: string, text: string) =>
      publicEncrypt({ key: publicKey, oaepHash: 'sha512', oaepLabel: Buffer.from(paas) }, Buffer.from(text)).toString(
        'base64',
      ),
  };
}
