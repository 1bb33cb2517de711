// Each kubeconfig goes to the real kubectl too, and the API server says whom it saw.
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { Client } from '../../src/kube/client.ts';
import { loadCredentials } from '../../src/kube/credentials.ts';
import { issueCertificate } from '../support/certificates.ts';
import { bin, paasgate } from '../support/cli.ts';
import { startCluster } from '../support/cluster.ts';
import { eventually, freePort, run, start, tempDir, tool } from '../support/processes.ts';

const dir = tempDir();
const write = (name: string, content: string | object, mode = 0o644) => {
  writeFileSync(join(dir, name), typeof content === 'string' ? content : JSON.stringify(content), { mode });
  return join(dir, name);
};
const auditLog = join(dir, 'audit.log');
const rules = [{ level: 'Metadata', verbs: ['list'], resources: [{ group: '', resources: ['nodes'] }] }];
const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages: ['RequestReceived'], rules };
const cluster = await startCluster({
  flags: [
    `--token-auth-file=${write('tokens.csv', 'ann-token,ann,1,system:masters\nbob-token,bob,2,system:masters\n')}`,
    `--audit-policy-file=${write('policy.json', policy)}`,
    `--audit-log-path=${auditLog}`,
  ],
});
t.teardown(cluster.stop);
copyFileSync(cluster.admin.ca, join(dir, 'ca.crt'));

const configOf = (user: object | null, more: object = {}) => ({
  'current-context': 'c',
  contexts: [{ name: 'c', context: { cluster: 'k', user: 'u' } }],
  clusters: [{ name: 'k', cluster: { server: cluster.url, 'certificate-authority': 'ca.crt', ...more } }],
  users: [{ name: 'u', user }],
});
const ann = { token: 'ann-token' };

const V1 = 'client.authentication.k8s.io/v1';
mkdirSync(join(dir, 'bin'));
write(
  'bin/login',
  '#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> "$0.log"\necho "Enter the code 1234" >&2\neval "$1"\nprintf %s "$ANSWER"\n',
  0o755,
);
const plugin = (status: object, more: object = {}) => ({
  exec: {
    apiVersion: V1,
    command: './bin/login',
    args: null,
    interactiveMode: 'IfAvailable',
    env: [{ name: 'ANSWER', value: JSON.stringify({ apiVersion: V1, kind: 'ExecCredential', status }) }],
    ...more,
  },
});

/** The lines of a log since the last call. */
function take(log: string) {
  const text = readFileSync(log, { encoding: 'utf8', flag: 'a+' });
  writeFileSync(log, '');
  return text.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
}
const pluginRuns = () => take(join(dir, 'bin/login.log'));

let tunnels: string[] = [];
function tunnel(client, note: string, greeting: string | Buffer) {
  tunnels.push(note);
  const server = connect(cluster.port, '127.0.0.1', () => client.write(greeting));
  for (const socket of [client, server]) socket.on('error', () => {});
  client.pipe(server).pipe(client);
}
const httpProxy = createHttpServer().on('connect', ({ url, headers }, client) =>
  tunnel(client, `${url} ${headers['proxy-authorization'] ?? ''}`, 'HTTP/1.1 200 OK\r\n\r\n'),
);
const socksProxy = createServer(async (client) => {
  await once(client, 'data');
  client.write(Buffer.from([5, 0]));
  await once(client, 'data');
  tunnel(client, 'socks', Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
});
const [httpAddress, socksAddress] = await Promise.all(
  [httpProxy, socksProxy].map(async (proxy) => {
    await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
    return `127.0.0.1:${proxy.address().port}`;
  }),
);

/** Lists Nodes with each program, and compares all that can be seen of it. */
async function sameAsKubectl(t, name: string, config, expected, { flags = [], env = {} } = {}) {
  const options = { cwd: tempDir(), env: { KUBECONFIG: write('config', config), ...env } };
  async function observe(command: string, args: string[]) {
    take(auditLog);
    tunnels = [];
    const { code, stderr } = await run(command, [...args, ...flags], options);
    const isOurs = ({ userAgent }) => /^(kubectl|paasgate)/.test(userAgent);
    const seen = expected.user && (await eventually(() => take(auditLog).find(isOurs), 5000).catch(() => stderr));
    const { user, impersonatedUser } = seen ?? {};
    const prompts = stderr.split('Enter the code').length - 1;
    return { isOk: code === 0, user: user?.username, impersonatedUser, tunnels, prompts, runs: pluginRuns() };
  }
  const theirs = await observe(tool('kubectl'), ['get', '--raw', '/api/v1/nodes']);
  t.match(theirs, { isOk: true, ...expected }, `kubectl: ${name}`);
  t.strictSame(await observe(process.execPath, [bin, 'node-age', 'list']), theirs, name);
}

t.test('files', async (t) => {
  const same = (name: string, config, user: string, options?) => sameAsKubectl(t, name, config, { user }, options);
  write('token', 'bob-token\n');
  await same('a relative tokenFile, which wins over a token', configOf({ ...ann, tokenFile: 'token' }), 'bob');
  const messy = configOf(ann);
  messy.clusters.push({ name: 'gone', cluster: {} });
  messy.contexts.push({ name: 'half', context: {} });
  await same('faulty entries that are not in use', messy, 'ann');
  await same('empty flags', configOf(ann), 'ann', { flags: ['--kubeconfig=', '--context=', '--as='] });
  const first = write('first', { users: [{ name: 'u', user: { token: 'bob-token' } }], clusters: null });
  const KUBECONFIG = ['', write('empty', ''), join(dir, 'absent'), first, join(dir, 'config')].join(':');
  await same('several files', configOf(ann), 'bob', { env: { KUBECONFIG } });
});

t.test('exec plugins', async (t) => {
  const same = (name: string, user, expected, more?) => sameAsKubectl(t, name, configOf(user, more), expected);
  await same('a relative command', plugin(ann), { user: 'ann', prompts: 1, runs: [{ spec: { interactive: false } }] });
  const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'prod' } }];
  const runs = [{ spec: { cluster: { config: { audience: 'prod' } } } }];
  await same('provideClusterInfo', plugin(ann, { provideClusterInfo: true }), { user: 'ann', runs }, { extensions });
  const { cert, key } = await issueCertificate(cluster.dir, 'cy', { subject: '/CN=cy/O=system:masters' });
  const [clientCertificateData, clientKeyData] = [cert, key].map((file) => readFileSync(file, 'utf8'));
  await same('a certificate', plugin({ clientCertificateData, clientKeyData }), { user: 'cy' });
  await same('a token in the file wins', { ...plugin(ann), token: 'bob-token' }, { user: 'bob', prompts: 0 });
  await same('it needs a terminal', plugin(ann, { interactiveMode: 'Always' }), { isOk: false, prompts: 0 });
  await same('it fails', plugin(ann, { args: ['exit 3'] }), { isOk: false, prompts: 1 });
  await same('it prints no secret', plugin({}), { isOk: false });
  await same('another apiVersion', plugin(ann, { apiVersion: `${V1}beta1` }), { isOk: false });
});

t.test('audit runs the plugin once, and a terminal reaches it', async (t) => {
  const env = { KUBECONFIG: write('config', configOf(plugin(ann))) };
  t.match(await paasgate(['audit'], { env }), { code: 0, stderr: /^Enter the code 1234\n$/ });
  t.equal(pluginRuns().length, 1);

  write('config', configOf(plugin(ann, { args: ['read code; test "$code" = 1234 || exit 1'] })));
  const command = [process.execPath, bin, 'node-age', 'list'];
  const script =
    process.platform === 'darwin' ? ['-q', '/dev/null', ...command] : ['-qec', command.join(' '), '/dev/null'];
  t.match(await run('script', script, { env, input: '1234\n' }), { code: 0 });
  t.match(pluginRuns(), [{ spec: { interactive: true } }]);
});

t.test('a plugin may outlast the deadline, and runs again after expiry or a refusal', async (t) => {
  const clientOf = (user: object, timeoutMs?: number) =>
    new Client(loadCredentials({ kubeconfig: write('config', configOf(user)) }), timeoutMs);
  await t.resolves(clientOf(plugin(ann, { args: ['sleep 2'] }), 1900).call('/version'));
  pluginRuns();
  const statuses = [
    { ...ann, expirationTimestamp: '2999-01-01T00:00:00Z' },
    { ...ann, expirationTimestamp: '2001-01-01T00:00:00Z' },
    { token: 'revoked' },
  ];
  const clients = statuses.map((status) => clientOf(plugin(status)));
  async function runsOfEach() {
    const runs = [];
    for (const client of clients) {
      await client.call('/version').catch(() => {});
      runs.push(pluginRuns().length);
    }
    return runs;
  }
  t.same(await runsOfEach(), [1, 1, 1]);
  await sleep(1100);
  t.same(await runsOfEach(), [0, 1, 1]);
});

t.test('impersonation', async (t) => {
  const masters = 'system:masters';
  const user = {
    ...ann,
    as: 'zoë',
    'as-uid': '7',
    'as-groups': ['a,b', masters],
    'as-user-extra': { 'example.com/k': ['1', '2'] },
  };
  const same = (name: string, user, impersonatedUser, flags = []) =>
    sameAsKubectl(t, name, configOf(user), { user: 'ann', impersonatedUser }, { flags });
  await same('in the file', user, {
    username: 'zoë',
    uid: '7',
    groups: ['a,b'],
    extra: { 'example.com/k': ['1', '2'] },
  });
  await same('--as', user, { username: 'max' }, ['--as', 'max']);
  await same('--as-group', user, { groups: ['c', masters] }, ['--as-group', 'c', '--as-group', masters]);
  await sameAsKubectl(t, 'a group alone', configOf(ann), { isOk: false }, { flags: ['--as-group', masters] });
});

t.test('proxies', async (t) => {
  // A proxy is never used for loopback. This address reaches the same server, and does not count as loopback.
  const host = `0.0.0.0:${cluster.port}`;
  const remote = { server: `https://${host}`, 'tls-server-name': 'localhost' };
  const same = (name: string, env: object, via: string | undefined, more: object = remote) =>
    sameAsKubectl(t, name, configOf(ann, more), { user: 'ann', tunnels: via ? [via] : { length: 0 } }, { env });
  const HTTPS_PROXY = `http://${httpAddress}`;
  await same(
    'HTTPS_PROXY with a password',
    { HTTPS_PROXY: `http://me:p%40ss@${httpAddress}` },
    `${host} Basic ${btoa('me:p@ss')}`,
  );
  await same('in lower case, without a scheme', { https_proxy: httpAddress }, host);
  await same('NO_PROXY with a range', { HTTPS_PROXY, no_proxy: 'example.com, 0.0.0.0/8' }, undefined);
  await same('NO_PROXY with another port', { HTTPS_PROXY, NO_PROXY: '0.0.0.0:1' }, host);
  await same('loopback', { HTTPS_PROXY }, undefined, {});
  await same('proxy-url wins', { HTTPS_PROXY, NO_PROXY: '*' }, 'socks', { 'proxy-url': `socks5://${socksAddress}` });
});

t.test('kubectl proxy, which speaks plain HTTP', async (t) => {
  const port = await freePort();
  const proxy = start(tool('kubectl'), ['proxy', `--port=${port}`, '--kubeconfig', write('upstream', configOf(ann))]);
  t.teardown(() => proxy.stop());
  await proxy.until(() => proxy.output.stdout.includes('Starting'));
  const config = configOf({ token: 'bob-token' }, { server: `http://127.0.0.1:${port}` });
  await sameAsKubectl(t, 'gets no token', config, { user: 'ann' });
  await sameAsKubectl(t, 'without a scheme', configOf(null, { server: `127.0.0.1:${port}` }), { user: 'ann' });
});

t.test('an error names its cause, and no secret', async (t) => {
  const cases: [object | string, number, RegExp][] = [
    ['users:\n- user: {token: s3cret\n', 2, /cannot read the kubeconfig .* at line 2/],
    ['s3cret', 2, /has no clusters/],
    [configOf({ token: ['s3cret'] }), 2, /user "u": user.token must be string/],
    [configOf(ann, { server: 'ftp://a' }), 2, /server "ftp:\/\/a" is not an https/],
    [{ ...configOf(ann), 'current-context': 'x' }, 2, /no usable context "x"; pass --context with one of: c/],
    [
      configOf(plugin(ann, { command: 'absent', installHint: 'Ask IT.' })),
      1,
      /absent cannot be run: no such file.*\nAsk IT/,
    ],
    [configOf(plugin(ann, { args: ['echo "{s3cret"'] })), 1, /printed no ExecCredential/],
    [configOf(ann, { 'certificate-authority': 'absent.crt' }), 1, /no such file.*absent.crt/],
  ];
  for (const [config, code, stderr] of cases) {
    const result = await paasgate(['tree', '--kubeconfig', write('config', config)]);
    t.match(result, { code, stderr });
    t.notMatch(result.stderr, 's3cret');
  }
});
