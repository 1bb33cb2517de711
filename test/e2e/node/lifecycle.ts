// The steps of docs/kustomize.md, through an overlay that edits none of the shipped files.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { storeCertificate } from '../install/cert-manager.ts';
import { overlay } from '../install/copy.ts';
import { issueCertificate } from '../../support/certificates.ts';
import { offline } from '../../support/cli.ts';
import { eventually } from '../../support/processes.ts';
import { groupProbe, NAMESPACE, PAASGATE, rolledOut, SERVICE_NAME, webhookPaths } from './install.ts';
import type { NodeCluster } from './node-cluster.ts';
import { applyStray, emergency, leftOver } from './removal.ts';

export async function testKustomize(t, cluster: NodeCluster) {
  const injectedGroup = await groupProbe(cluster, 'lifecycle');
  const own = await issueCertificate(join(cluster.dir, 'own'), 'paasgate', { names: [`DNS:${SERVICE_NAME}`] });
  const stringData = { validate: randomBytes(16).toString('hex'), mutate: randomBytes(16).toString('hex') };
  const files = {
    'ca.crt': readFileSync(own.ca, 'utf8'),
    'settings.yaml': JSON.stringify(offline()),
    'paths.yaml': JSON.stringify({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'paasgate-paths' },
      stringData,
    }),
  };
  const apply = async (...parts: string[]) => {
    const kustomization = {
      namespace: NAMESPACE,
      resources: ['../manifests', 'paths.yaml'],
      components: ['own-certificate/from-overlay', ...parts].map((part) => `../manifests/${part}`),
      secretGenerator: [{ name: 'ca-bundle', files: ['ca=ca.crt'] }],
      configMapGenerator: [
        { name: 'paasgate-settings', namespace: 'paasgate-system', behavior: 'merge', files: ['settings.yaml'] },
      ],
    };
    const folder = overlay(kustomization, files);
    await cluster.mustKubectl(['apply', '-k', folder]);
    await rolledOut(cluster);
    return folder;
  };

  await storeCertificate(cluster, NAMESPACE, 'paasgate-tls', own);
  await apply('warn');
  await eventually(async () => (await applyStray(cluster)).stderr);
  const warned = { code: 0, stderr: /^Warning: .*paasns-outside-hierarchy/ };
  t.match(
    await applyStray(cluster),
    warned,
    'with your own certificate and in warn mode, a stray PaasNS gets a warning',
  );
  t.equal(await injectedGroup(), undefined, 'and a Pod gets no group');

  const enforcing = await apply('secret-path');
  const denied = { code: 1, stderr: /paasns-outside-hierarchy/ };
  t.match(await applyStray(cluster), denied, 'without warn, one apply later, it is denied');
  t.equal(await injectedGroup(), 65532, 'and a Pod gets its group');
  const paths = [`/validate/${stringData.validate}`, `/mutate/${stringData.mutate}`];
  t.strictSame(await webhookPaths(cluster), paths, 'at the secret paths');

  await cluster.mustKubectl([...PAASGATE, 'scale', 'deployment/paasgate', '--replicas=0']);
  await rolledOut(cluster);
  t.match((await applyStray(cluster)).stderr, /failed calling webhook/, 'while paasgate is down, a PaasNS is refused');
  t.equal(await injectedGroup(), undefined, 'and a Pod passes as it is');
  await emergency(cluster);
  await t.resolves(
    eventually(async () => (await applyStray(cluster)).code === 0),
    'the emergency commands lift that',
  );

  await cluster.mustKubectl(['delete', '-k', enforcing, '--ignore-not-found']);
  t.strictSame(await leftOver(cluster), [], 'the removal leaves nothing of it');
  t.match(await cluster.mustKubectl(['get', 'paas', '--output=name']), /\/steady\n/, 'and takes no Paas with it');
}
