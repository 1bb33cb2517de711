import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { issueCertificate } from './certificates.ts';
import { agentFor, send } from './https.ts';
import { freePort, goEnv, isTest, start, tempDir, tool } from './processes.ts';

/** `make test-etcd` and `make test-kine` name another program for the tests' datastore. */
const { PAASGATE_ETCD, PAASGATE_KINE } = process.env;
export const isKine = Boolean(PAASGATE_KINE);

/** A real etcd on loopback that wants client certificates, or kine in its place. */
export async function startEtcd(size = 1, clientPorts: number[] = []) {
  const dir = tempDir();
  const server = await issueCertificate(dir, 'etcd');
  const client = await issueCertificate(dir, 'etcd-client');
  if (PAASGATE_KINE) return { client, ...(await startKine(PAASGATE_KINE, dir)) };
  const plans = [];
  for (let i = 0; i < size; i++) {
    plans.push({
      name: `m${i}`,
      endpoint: `https://127.0.0.1:${clientPorts[i] ?? (await freePort())}`,
      peer: `http://127.0.0.1:${await freePort()}`,
    });
  }
  const members = plans.map(({ name, endpoint, peer }) => ({
    endpoint,
    program: start(
      PAASGATE_ETCD || tool('etcd'),
      [
        `--name=${name}`,
        `--data-dir=${join(dir, name)}`,
        `--listen-client-urls=${endpoint}`,
        `--advertise-client-urls=${endpoint}`,
        `--listen-peer-urls=${peer}`,
        `--initial-advertise-peer-urls=${peer}`,
        `--initial-cluster=${plans.map((plan) => `${plan.name}=${plan.peer}`).join()}`,
        `--cert-file=${server.cert}`,
        `--key-file=${server.key}`,
        `--trusted-ca-file=${server.ca}`,
        '--client-cert-auth',
        ...(isTest ? ['--unsafe-no-fsync'] : []),
      ],
      { env: goEnv },
    ),
  }));
  const agent = agentFor(client);
  for (const { endpoint, program } of members) {
    await program.until(async () => (await send(`${endpoint}/health`, { agent })).status === 200);
  }
  agent.destroy();
  return {
    members,
    endpoints: members.map(({ endpoint }) => endpoint),
    client,
    tlsFlags: [`--etcd-cafile=${client.ca}`, `--etcd-certfile=${client.cert}`, `--etcd-keyfile=${client.key}`],
    stop: () => Promise.all(members.map(({ program }) => program.stop())),
  };
}
export type Etcd = Awaited<ReturnType<typeof startEtcd>>;

/** kine as k3s runs it: over SQLite, on a Unix socket, without TLS. */
async function startKine(command: string, dir: string) {
  const socket = join(dir, 'kine.sock');
  const endpoint = `unix://${socket}`;
  // kine makes its database in the current folder.
  const program = start(command, [`--listen-address=${endpoint}`, '--metrics-bind-address=0'], { cwd: dir });
  await program.until(() => existsSync(socket));
  return { members: [{ endpoint, program }], endpoints: [endpoint], tlsFlags: [], stop: () => program.stop() };
}
