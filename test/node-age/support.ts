import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { connect as connectTls } from 'node:tls';
import type { Test } from 'tap';
import { loadEndpoints } from '../../src/node-age/connection.ts';
import { EtcdChannel } from '../../src/node-age/etcd-channel.ts';
import { Etcd as EtcdClient } from '../../src/node-age/etcd.ts';
import { encode } from '../../src/node-age/wire.ts';
import { bin, startPaasgate } from '../support/cli.ts';
import type { Cluster } from '../support/cluster.ts';
import type { Etcd } from '../support/etcd.ts';
import { type SpawnOptions, start, tempDir } from '../support/processes.ts';

export const OLD = '2021-03-12T21:48:27Z';
export const OLDER = '2019-07-01T00:00:00Z';
export const seconds = (time: string) => Date.parse(time) / 1000;
export const keyOf = (name: string, prefix = '/registry') => `${prefix}/minions/${name}`;

export const choiceOf = ({ endpoints, client }: Etcd) => ({
  endpoints: endpoints.join(),
  cacert: client.ca,
  cert: client.cert,
  key: client.key,
});
export const flagsOf = (etcd: Etcd) => Object.entries(choiceOf(etcd)).map(([flag, value]) => `--${flag}=${value}`);

/** `paasgate node-age` on one etcd, in a folder of its own. Later flags override those that name the etcd. */
export function workplace(etcd: Etcd) {
  const dir = tempDir();
  const withEtcd = ([command, ...rest]: string[]) => ['node-age', command, ...flagsOf(etcd), ...rest];
  const begin = (args: string[], options?: SpawnOptions) => startPaasgate(withEtcd(args), { cwd: dir, ...options });
  return {
    dir,
    start: begin,
    run: (args: string[], options?: SpawnOptions) => begin(args, options).exited,
    /** On a pseudo-terminal, with `typed` as the answer. Both streams come out as stdout. */
    onTerminal(args: string[], typed = '') {
      const words = [process.execPath, bin, ...withEtcd(args)];
      const script =
        process.platform === 'darwin'
          ? ['-q', '/dev/null', ...words]
          : ['-qec', words.map((word) => `'${word}'`).join(' '), '/dev/null'];
      return start('script', script, { cwd: dir, input: typed }).exited;
    },
    file(name: string, text: string) {
      writeFileSync(join(dir, name), text);
      return name;
    },
    undoFiles: () => readdirSync(dir).filter((name) => name.includes('undo')),
  };
}

/** Reads and plants stored values. */
export async function rawAccess(etcd: Etcd) {
  const endpoints = await loadEndpoints(choiceOf(etcd));
  const client = await EtcdClient.connect(endpoints, '/');
  const channel = await EtcdChannel.open(endpoints, '/etcdserverpb.KV/Range', { 1: '/' });
  return {
    client,
    get: async (key: string) => (await client.get(key))!,
    /** kine's Put leaves a key that exists as it is. */
    async put(key: string, value: Buffer) {
      const seen = await client.get(key);
      await (seen ? client.compareAndSwap(seen, value) : channel.call('/etcdserverpb.KV/Put', { 1: key, 2: value }));
    },
    close() {
      client.close();
      channel.close();
    },
  };
}

/** Another endpoint for `endpoint`, which holds back what the client sends until `passes` agrees. */
export async function startRelay(t: Test, endpoint: string, passes: (chunk: Buffer) => boolean) {
  const { protocol, port, pathname } = new URL(endpoint);
  const isSocket = protocol === 'unix:';
  const relay = createServer({ noDelay: true }, (client) => {
    const server = isSocket ? connect(pathname) : connect({ host: '127.0.0.1', port: Number(port), noDelay: true });
    server.on('error', () => client.destroy()).pipe(client);
    const held: Buffer[] = [];
    const forward = () => {
      while (held.length > 0 && passes(held[0])) server.write(held.shift()!);
    };
    const timer = setInterval(forward, 20).unref();
    client.on('close', () => clearInterval(timer));
    client.on('data', (chunk) => {
      held.push(chunk);
      forward();
    });
    client.on('error', () => {}).on('close', () => server.destroy());
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => void relay.close());
  return `${isSocket ? 'http' : 'https'}://127.0.0.1:${(relay.address() as AddressInfo).port}`;
}

/** Offers `etcd` as k3s offers kine: on a socket that only its owner may use, without TLS. */
export async function bridgeToSocket(t: Test, etcd: Etcd, path: string) {
  const [ca, cert, key] = [etcd.client.ca, etcd.client.cert, etcd.client.key].map((file) => readFileSync(file));
  const port = Number(new URL(etcd.endpoints[0]).port);
  const bridge = createServer((client) => {
    const server = connectTls({ host: '127.0.0.1', port, ca, cert, key, ALPNProtocols: ['h2'] });
    server.on('error', () => client.destroy()).pipe(client);
    client.on('error', () => server.destroy()).pipe(server);
  });
  await once(bridge.listen(path), 'listening');
  chmodSync(path, 0o600);
  t.teardown(() => void bridge.close());
}

/** A small protobuf record, for tests that need no API server. */
export const bareRecord = (name: string, created: string) =>
  Buffer.concat([
    Buffer.from('k8s\0'),
    encode({ 1: { 1: 'v1', 2: 'Node' }, 2: { 1: { 1: name, 8: { 1: BigInt(seconds(created)), 2: 0n } } } }),
  ]);

export const readyStatus = (status = 'True') => ({
  conditions: [
    { type: 'MemoryPressure', status: status === 'True' ? 'False' : 'True' },
    { type: 'Ready', status, reason: 'KubeletReady', message: 'kubelet is posting ready status' },
  ],
});

/** What a kubelet does with Nodes, and what a user sees of them. */
export function nodesOf(cluster: Cluster) {
  const get = (name: string) => cluster.must('GET', `/api/v1/nodes/${name}`);
  const register = (name: string, { ready = true, annotations = {} } = {}) =>
    cluster.must('POST', '/api/v1/nodes', {
      metadata: { name, annotations },
      status: readyStatus(ready ? 'True' : 'False'),
    });
  const remove = (name: string) => cluster.must('DELETE', `/api/v1/nodes/${name}`);
  return {
    get,
    join: register,
    remove,
    rejoin: (name: string, options?: { ready: boolean }) => remove(name).then(() => register(name, options)),
    postStatus: (name: string, status: object) => cluster.must('PATCH', `/api/v1/nodes/${name}/status`, { status }),
    created: async (name: string) => (await get(name)).metadata.creationTimestamp as string,
  };
}
