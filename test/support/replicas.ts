import { once } from 'node:events';
import { copyFileSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { X509Certificate } from 'node:crypto';
import { pipeline } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import { issueCertificate } from './certificates.ts';
import type { Cluster } from './cluster.ts';
import { eventually, tempDir } from './processes.ts';
import { startWebhook, type Webhook, type WebhookOptions } from './webhook.ts';

/** Two replicas behind a stand-in for their Service, which picks one for each connection as kube-proxy does. */
export async function startReplicas(cluster: Cluster, options: WebhookOptions = {}) {
  const dir = tempDir();
  const launch = () => startWebhook(cluster, { ...options, dir });
  const replicas = [await launch(), await launch()];
  let turn = 0;
  const service = createServer({ noDelay: true }, (caller) => {
    const { port } = replicas[turn++ % replicas.length];
    pipeline(caller, connect({ port, host: '127.0.0.1', noDelay: true }), caller, () => {});
  });
  await once(service.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `https://127.0.0.1:${service.address().port}`,
    tls: replicas[0].tls,
    replicas,
    /** Replaces one as a rollout does: the Service learns only after SIGTERM that the old one is leaving. */
    async replace(index: number) {
      const [old, next] = [replicas[index], await launch()];
      const exited = old.stop('SIGTERM');
      await eventually(async () => (await old.status('/readyz')).status === 503);
      replicas[index] = next;
      return exited;
    },
    /** Kills one. Until its successor is ready, the Service leads to the other. */
    async kill(index: number) {
      await replicas[index].stop('SIGKILL');
      replicas[index] = replicas[1 - index];
      replicas[index] = await launch();
    },
    async stop() {
      service.close();
      await Promise.all(replicas.map((replica) => replica.stop()));
    },
  };
}

export const serialIn = (file: string) => new X509Certificate(readFileSync(file)).serialNumber;

/** Of the certificate that a new connection gets. */
export async function servedSerial({ port, tls }: Webhook) {
  const socket = connectTls({ port, host: '127.0.0.1', ca: readFileSync(tls.ca) });
  await once(socket, 'secureConnect');
  const { serialNumber } = socket.getPeerX509Certificate();
  socket.end();
  return serialNumber;
}

/** Gives it a new key and certificate from the same CA, and waits until it serves them. */
export async function renew(webhook: Webhook) {
  const next = await issueCertificate(webhook.dir, 'renewed');
  copyFileSync(next.key, webhook.tls.key);
  copyFileSync(next.cert, webhook.tls.cert);
  await eventually(async () => (await servedSerial(webhook)) === serialIn(next.cert));
}
