import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Certificate, issueCertificate } from '../../support/certificates.ts';
import type { Cluster } from '../../support/cluster.ts';
import { standInCrd } from '../../support/crds.ts';
import { eventually } from '../../support/processes.ts';

/** Installs cert-manager's real CRDs from the folder in CERT_MANAGER_CRDS, or else stand-ins that take anything. */
export async function installCertManagerCrds(cluster: Pick<Cluster, 'must' | 'mustKubectl'>) {
  const real = process.env.CERT_MANAGER_CRDS;
  if (real) await cluster.mustKubectl(['create', '-f', real]);
  for (const kind of real ? [] : ['Issuer', 'Certificate']) {
    const crd = standInCrd('cert-manager.io/v1', kind);
    await cluster.must('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', crd);
  }
  await eventually(() => cluster.mustKubectl(['get', 'issuers,certificates', '--output=json']));
}

/**
 * Does what cert-manager would for each webhook configuration that names a Certificate, from the stored objects.
 * A second call is a renewal.
 */
export async function playCertManager(cluster: Pick<Cluster, 'dir' | 'must' | 'mustKubectl'>) {
  const issued = new Map<string, string>();
  for (const kind of ['validating', 'mutating']) {
    const path = `/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations`;
    for (const configuration of (await cluster.must('GET', path)).items) {
      const source = configuration.metadata.annotations?.['cert-manager.io/inject-ca-from'];
      if (!source) continue;
      if (!issued.has(source)) issued.set(source, await issue(source));
      for (const { clientConfig } of configuration.webhooks) clientConfig.caBundle = issued.get(source);
      await cluster.must('PUT', `${path}/${configuration.metadata.name}?fieldManager=cainjector`, configuration);
    }
  }

  async function issue(source: string) {
    const [namespace, name] = source.split('/');
    const { spec } = await cluster.must('GET', `/apis/cert-manager.io/v1/namespaces/${namespace}/certificates/${name}`);
    const names = spec.dnsNames.map((dnsName) => `DNS:${dnsName}`);
    const certificate = await issueCertificate(join(cluster.dir, spec.issuerRef.name), name, { names });
    await storeCertificate(cluster, namespace, spec.secretName, certificate);
    return readFileSync(certificate.ca, 'base64');
  }
}

/** Makes or replaces a TLS Secret. */
export function storeCertificate(
  cluster: Pick<Cluster, 'mustKubectl'>,
  namespace: string,
  name: string,
  { cert, key }: Certificate,
) {
  const data = { 'tls.crt': readFileSync(cert, 'base64'), 'tls.key': readFileSync(key, 'base64') };
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name }, type: 'kubernetes.io/tls', data };
  return cluster.mustKubectl(['apply', '--server-side', '-f', '-'], JSON.stringify(secret));
}
