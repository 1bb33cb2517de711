import { join } from 'node:path';
import { issueCertificate } from '../../../support/certificates.ts';
import { agentFor, send } from '../../../support/https.ts';
import { freePort, root, start, tempDir } from '../../../support/processes.ts';
import type { Webhook } from '../../../support/webhook.ts';
import type { Target } from './load.ts';

export interface Contenders {
  paasgate: Target;
  bare: Target;
  peers: Target[];
}

export const targetOf = (name: string, { port, program, tls }: Webhook): Target => ({
  name,
  port,
  pid: program.child.pid!,
  ca: tls.ca,
  path: (route) => route,
});

export async function startBareFastify(): Promise<Target> {
  const { ca, cert, key } = await issueCertificate(tempDir(), 'server');
  const port = await freePort();
  const program = start(process.execPath, [join(root, 'test/tools/bench/webhook/bare-fastify.js')], {
    env: { PORT: String(port), SSL_CERT_PATH: cert, SSL_KEY_PATH: key },
  });
  const agent = agentFor({ ca });
  await program.until(async () => (await send(`https://127.0.0.1:${port}/healthz`, { agent })).status === 200);
  agent.destroy();
  return { name: 'bare Fastify', port, ca, pid: program.child.pid!, path: (route) => route };
}
