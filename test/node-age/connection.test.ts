import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import t from 'tap';
import { withPreset } from '../../src/node-age/connection.ts';
import { NodeStore } from '../../src/node-age/node-store.ts';
import { issueCertificate } from '../support/certificates.ts';
import { paasgate } from '../support/cli.ts';
import { startEtcd } from '../support/etcd.ts';
import { freePort, tempDir } from '../support/processes.ts';
import {
  bareRecord,
  bridgeToSocket,
  choiceOf,
  keyOf,
  OLD,
  OLDER,
  rawAccess,
  seconds,
  startRelay,
  workplace,
} from './support.ts';

const etcd = await startEtcd();
const [endpoint] = etcd.endpoints;
const raw = await rawAccess(etcd);
t.teardown(() => {
  raw.close();
  return etcd.stop();
});
await raw.put(keyOf('a'), bareRecord('a', OLD));
await raw.put(keyOf('shifted', '/kubernetes.io'), bareRecord('shifted', OLD));
const admin = workplace(etcd);
// Some cases sit out a deadline.
t.jobs = 4;

t.test('an endpoint that never answers is given up, or passed over', async (t) => {
  const silent = await startRelay(t, endpoint, () => false);
  t.match(await admin.run(['list', `--endpoints=${silent}`]), { code: 1, stderr: /no answer in time.*--endpoints/ });
  t.match(await admin.run(['list', `--endpoints=${silent},${endpoint}`]), { code: 0, stdout: OLD });
});

t.test('members that fall silent midway are left for the next', async (t) => {
  let working = 0;
  const relays = await Promise.all([0, 1, 2].map((index) => startRelay(t, endpoint, () => working === index)));
  await raw.put(keyOf('b'), bareRecord('b', OLD));
  const result = await NodeStore.use({ ...choiceOf(etcd), endpoints: relays.join() }, (store) => {
    working = 2;
    return store.write({ name: 'b', from: seconds(OLD), to: seconds(OLDER) });
  });
  t.equal(result, 'changed');
  t.same((await raw.get(keyOf('b'))).value, bareRecord('b', OLDER));
});

t.test('a wrong certificate, endpoint or prefix says what to check', async (t) => {
  const stranger = await issueCertificate(tempDir(), 'stranger');
  const cases: [string[], number, RegExp][] = [
    [[`--cacert=${stranger.ca}`], 1, /check that --cacert/],
    [[`--cert=${stranger.cert}`, `--key=${stranger.key}`], 1, /check --cert and --key/],
    [[`--key=${stranger.key}`], 2, /--key .* is not the .*key of --cert/],
    [[`--cacert=${stranger.key}`], 2, /--cacert .* holds no PEM certificate/],
    [['--cert=absent.crt'], 2, /--cert: cannot read absent.crt: no such file/],
    [['--key='], 2, /--cert and --key go together/],
    [[`--endpoints=https://127.0.0.1:${await freePort()}`], 1, /ECONNREFUSED.*check --endpoints/],
    [[`--endpoints=${endpoint.replace('https', 'http')}`], 1, /--endpoints .*scheme/],
    [['--endpoints=https://127.0.0.1'], 2, /not an address like/],
    [['--prefix=/other'], 1, /no Kubernetes cluster under "\/other"; check that --prefix/],
    [['--prefix=/reg'], 1, /--prefix/],
  ];
  for (const [flags, code, stderr] of cases) {
    const result = await admin.run(['set', 'a', OLDER, '--yes', ...flags]);
    t.match(result, { code, stderr }, flags.join(' '));
    t.equal(result.stderr.trim().split('\n').length, 1, 'in one line');
  }
});

t.test("etcd's certificate must name the endpoint", async (t) => {
  const elsewhere = endpoint.replace('127.0.0.1', '[::ffff:127.0.0.1]');
  t.match(await admin.run(['list', `--endpoints=${elsewhere}`]), { code: 1, stderr: /that etcd's certificate lists/ });
});

t.test("takes etcdctl's variables, an endpoint without a scheme, and another prefix", async (t) => {
  const env = Object.fromEntries(Object.entries(choiceOf(etcd)).map(([k, v]) => [`ETCDCTL_${k.toUpperCase()}`, v]));
  const list = (...flags: string[]) => paasgate(['node-age', 'list', ...flags], { env });
  t.match(JSON.parse((await list('-o', 'json')).stdout).nodes[0], { name: 'a', created: OLD, age: /^\d+y/ });
  t.match(await list('--endpoints', new URL(endpoint).host, '--prefix', 'kubernetes.io/'), { stdout: /shifted/ });
  t.match(await list('--kubeconfig=absent'), { code: 2, stderr: /cannot read the kubeconfig/ }, 'a flag wins');
  t.match(await list('--kubeconfig=absent', '--prefix=/x'), { code: 2, stderr: /choose one/ });
});

t.test('a Unix socket, with and without TLS', async (t) => {
  await raw.put(keyOf('c'), bareRecord('c', OLD));
  await bridgeToSocket(t, etcd, join(admin.dir, 'plain.sock'));
  const set = ['node-age', 'set', 'c', OLDER, '--yes', '--endpoints=unix://plain.sock'];
  t.match(await paasgate(set, { cwd: admin.dir }), { code: 0 }, 'needs no certificate');

  const secure = join(admin.dir, 'secure.sock');
  const relay = createServer((client) => {
    const server = connect(Number(new URL(endpoint).port), '127.0.0.1');
    for (const socket of [client, server]) socket.on('error', () => {});
    client.pipe(server).pipe(client);
  });
  await once(relay.listen(secure), 'listening');
  t.teardown(() => void relay.close());
  t.match(await admin.run(['list', `--endpoints=unixs://${secure}`]), { code: 0, stdout: new RegExp(`c +${OLDER}`) });
  t.match(await admin.run(['list', '--endpoints=unix://absent.sock']), {
    code: 1,
    stderr: /ENOENT.*check --endpoints/,
  });
});

t.test('an empty flag, as from a variable that is not set, counts as none', async (t) => {
  t.match(await admin.run(['list', '--prefix=', '--encryption-config=', '--kubeconfig=']), { code: 0, stdout: OLD });
  t.match(await admin.run(['restore', '-f', '']), { code: 2, stderr: /--filename.*must not be empty/ });
});

t.test('a preset fills in what the flags leave open', async (t) => {
  t.match(withPreset({}), {
    endpoints: 'https://127.0.0.1:2379',
    cacert: '/etc/kubernetes/pki/etcd/ca.crt',
    key: '/etc/kubernetes/pki/apiserver-etcd-client.key',
  });
  t.match(withPreset({ distro: 'k3s-kine' }), { endpoints: 'unix:///var/lib/rancher/k3s/server/kine.sock' });
  t.match(withPreset({ distro: 'talos', cacert: 'mine', endpoints: 'there:1' }), {
    endpoints: 'there:1',
    cacert: 'mine',
    cert: '/system/secrets/etcd/admin.crt',
  });
});
