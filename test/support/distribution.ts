// Debian's docker-registry, which must be on the PATH.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Certificate } from './certificates.ts';
import { agentFor, send } from './https.ts';
import { freePort, start, tempDir } from './processes.ts';

export async function startDistribution({ ca, cert, key }: Certificate, config: object, address = '127.0.0.1') {
  const host = `${address}:${await freePort()}`;
  const file = join(tempDir(), 'config.yml');
  writeFileSync(
    file,
    JSON.stringify({ version: '0.1', http: { addr: host, tls: { certificate: cert, key } }, ...config }),
  );
  const program = start('docker-registry', ['serve', file], { env: { SSL_CERT_FILE: ca } });
  const agent = agentFor({ ca });
  await program.until(() => send(`https://${host}/v2/`, { agent }));
  agent.destroy();
  return { host, ...program };
}
