// The steps of docs/install.md that follow the install.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { storeCertificate } from '../install/cert-manager.ts';
import { offlineManifests } from '../install/copy.ts';
import { issueCertificate } from '../../support/certificates.ts';
import { eventually } from '../../support/processes.ts';
import { groupProbe, PAASGATE, rolledOut, SERVICE_NAME } from './install.ts';
import type { NodeCluster } from './node-cluster.ts';

async function emergency(cluster: NodeCluster) {
  await cluster.mustKubectl(['delete', 'validatingadmissionpolicybinding', 'paasgate-hold', '--ignore-not-found']);
  await cluster.mustKubectl(['delete', 'validatingwebhookconfiguration,mutatingwebhookconfiguration', 'paasgate']);
}

export async function testLifecycle(t, cluster: NodeCluster) {
  const injectedGroup = await groupProbe(cluster, 'lifecycle');
  const stray = {
    apiVersion: 'cpet.belastingdienst.nl/v1alpha2',
    kind: 'PaasNS',
    metadata: { name: 'stray' },
    spec: {},
  };
  const applyStray = () => cluster.kubectl(['create', '--dry-run=server', '-f', '-'], JSON.stringify(stray));
  const apply = async (folder: string) => {
    await cluster.mustKubectl(['apply', '-k', folder]);
    await rolledOut(cluster);
  };
  const own = await issueCertificate(join(cluster.dir, 'own'), 'paasgate', { names: [`DNS:${SERVICE_NAME}`] });
  const withOwnCertificate = (...parts: string[]) => {
    const folder = offlineManifests(['own-certificate', ...parts]);
    cpSync(own.ca, join(folder, 'own-certificate/ca.crt'));
    return folder;
  };

  await cluster.mustKubectl([...PAASGATE, 'scale', 'deployment/paasgate', '--replicas=0']);
  await rolledOut(cluster);
  t.match((await applyStray()).stderr, /failed calling webhook/, 'while paasgate is down, a PaasNS is refused');
  t.equal(await injectedGroup(), undefined, 'and a Pod passes as it is');
  await emergency(cluster);
  await t.resolves(
    eventually(async () => (await applyStray()).code === 0),
    'the emergency command lifts that',
  );

  await storeCertificate(cluster, 'paasgate-system', 'paasgate-tls', own);
  await apply(withOwnCertificate('warn'));
  await eventually(async () => (await applyStray()).stderr);
  const warned = { code: 0, stderr: /^Warning: .*paasns-outside-hierarchy/ };
  t.match(await applyStray(), warned, 'with your own certificate and in warn mode, a stray PaasNS gets a warning');
  t.equal(await injectedGroup(), undefined, 'and a Pod gets no group');

  const enforcing = withOwnCertificate();
  await apply(enforcing);
  t.match(
    await applyStray(),
    { code: 1, stderr: /paasns-outside-hierarchy/ },
    'without warn, one apply later, it is denied',
  );
  t.equal(await injectedGroup(), 65532, 'and a Pod gets its group');

  await emergency(cluster);
  await cluster.mustKubectl(['delete', '-k', enforcing, '--ignore-not-found']);
  const kinds =
    'namespaces,clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings';
  const left = (await cluster.mustKubectl(['get', kinds, '--output=name'])).split('\n');
  t.strictSame(
    left.filter((name) => /paasgate(?!-node-age)/.test(name)),
    [],
    'the removal leaves nothing of it',
  );
  t.match(await cluster.mustKubectl(['get', 'paas', '--output=name']), /\/steady\n/, 'and takes no Paas with it');
}
