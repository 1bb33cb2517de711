import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { issueCertificate } from '../../../support/certificates.ts';
import type { Cluster } from '../../../support/cluster.ts';
import { agentFor, send } from '../../../support/https.ts';
import { namespace } from '../../../support/objects.ts';
import { freePort, mustRun, root, start, tempDir } from '../../../support/processes.ts';
import { create, type Webhook } from '../../../support/webhook.ts';
import type { Target } from './load.ts';

const PEPR_VERSION = '1.1.4';
const PEPR_DIR = join(root, `.tools/pepr-${PEPR_VERSION}`);

export const targetOf = (name: string, { port, program, tls }: Webhook): Target => ({
  name,
  port,
  pid: program.child.pid!,
  ca: tls.ca,
  path: (route) => route,
});

async function startScript(name: string, script: string, env = {}, suffix = ''): Promise<Target> {
  const { ca, cert, key } = await issueCertificate(tempDir(), 'server');
  const port = await freePort();
  const program = start(process.execPath, [join(root, 'test/tools/bench/webhook', script)], {
    env: { PORT: String(port), SSL_CERT_PATH: cert, SSL_KEY_PATH: key, ...env },
  });
  const agent = agentFor({ ca });
  await program.until(async () => (await send(`https://127.0.0.1:${port}/healthz`, { agent })).status === 200);
  agent.destroy();
  return { name, port, ca, pid: program.child.pid!, path: (route) => route + suffix };
}

export const startBareFastify = () => startScript('bare Fastify', 'bare-fastify.js');

export async function startPepr(cluster: Cluster) {
  if (!existsSync(join(PEPR_DIR, 'node_modules/pepr'))) {
    console.log(`Installing Pepr ${PEPR_VERSION} into ${PEPR_DIR}`);
    mkdirSync(PEPR_DIR, { recursive: true });
    writeFileSync(join(PEPR_DIR, 'package.json'), '{}');
    await mustRun('npm', ['install', '--ignore-scripts', `pepr@${PEPR_VERSION}`], { cwd: PEPR_DIR, env: process.env });
  }
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await create(cluster, namespace('pepr-system'), {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'peprstores.pepr.dev' },
    spec: {
      group: 'pepr.dev',
      scope: 'Namespaced',
      names: { kind: 'PeprStore', plural: 'peprstores' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  await cluster.mustKubectl(['wait', '--for=condition=Established', 'crd/peprstores.pepr.dev']);
  const env = {
    PEPR_DIR,
    KUBECONFIG: cluster.kubeconfig,
    PEPR_MODE: 'admission',
    LOG_LEVEL: 'warn',
    PEPR_API_PATH: 'bench',
  };
  return startScript('Pepr', 'pepr-module.js', env, '/bench');
}
