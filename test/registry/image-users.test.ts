import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { isPublicAddress } from '../../src/registry/addresses.ts';
import { ImageUsers } from '../../src/registry/image-users.ts';
import { eventually, freePort, tempDir } from '../support/processes.ts';
import { startRegistry } from '../support/registry.ts';

const [registry, other] = [await startRegistry(), await startRegistry()];
t.teardown(() => [registry, other].forEach((it) => it.stop()));
t.beforeEach(() => [registry, other].forEach((it) => Object.assign(it, { handle: it.serve, requests: [] })));

const PATIENT = { waitMs: 60_000, limitMs: 60_000 };
const usersWith = (settings = {}, times = {}) =>
  new ImageUsers({ registries: [registry.host], mirrors: {}, ...settings }, { ...PATIENT, ...times });
const lookUp = (name, settings?) => usersWith(settings).lookUp(`${registry.host}/${name}`);
const BOTH = { registries: [registry.host, other.host] };
const NON_ROOT = { user: 'non-root' };
const appDigest = registry.putImage('472', 'app:1');
other.putImage('472', 'app:1');
const app = `${registry.host}/app:1`;

function dockerConfig(auths) {
  const file = join(tempDir(), 'config.json');
  writeFileSync(file, typeof auths === 'string' ? auths : JSON.stringify({ auths }));
  return file;
}

t.test('an index is non-root only if each Linux platform is', async (t) => {
  const entry = (user, os = 'linux') => ({ digest: registry.putImage(user, undefined, os), platform: { os } });
  const many = Array(32).fill(entry('1'));
  for (const [manifests, expected] of [
    [[entry('', 'windows'), entry('1'), entry('app'), entry('', 'unknown')], NON_ROOT],
    [[entry('1'), entry('root')], { user: 'root' }],
    [[{ digest: registry.put({ manifests: [entry('1')] }) }], NON_ROOT],
    [[entry('1', 'windows')], { why: 'it is not built for Linux' }],
    [many, { why: 'it has over 32 manifests' }],
    [[{ digest: '../../other' }], { why: "its registry's answer is malformed" }],
    [
      [{ digest: registry.put({ config: { mediaType: 'chart', digest: appDigest } }) }],
      { why: 'it is not a container image' },
    ],
  ]) {
    registry.put({ manifests }, 'index:latest');
    t.has(await lookUp('index'), expected);
  }
});

t.test('a digest is read once, and a tag is checked again with a HEAD', async (t) => {
  const users = usersWith({}, { tagMs: 1 });
  registry.putImage('472', 'moving:1');
  const image = `${registry.host}/moving:1`;
  t.strictSame(await Promise.all([users.lookUp(image), users.lookUp(image)]), [NON_ROOT, NON_ROOT]);
  t.equal(registry.requests.splice(0).length, 3, 'callers share a look-up');
  t.strictSame(users.cached(`${registry.host}/moving@${appDigest}`), NON_ROOT);
  await sleep(5);
  t.strictSame(await users.lookUp(image), NON_ROOT);
  t.strictSame(
    registry.requests.map(({ line }) => line),
    ['HEAD /v2/moving/manifests/1'],
  );
  registry.putImage('', 'moving:1');
  await sleep(5);
  t.strictSame(await users.lookUp(image), { user: 'root' });
});

t.test('only listed registries are asked, through their mirrors', async (t) => {
  t.match(await usersWith().lookUp(`${other.host}/app:1`), { why: 'does not ask its registry' });
  t.match(await lookUp('app:1', { registries: [], mirrors: { [registry.host]: other.host } }), { user: 'unknown' });
  t.match(await lookUp('../app'), { why: 'not valid' });
  t.strictSame(other.requests, []);
  other.putImage('1', 'cache/mirrored:1');
  t.strictSame(await lookUp('mirrored:1', { mirrors: { [registry.host]: `${other.host}/cache` } }), NON_ROOT);
  t.strictSame(registry.requests, []);
});

t.test('a bad answer gives an unknown user, and its cause', async (t) => {
  const redirect = (location) => (_, response) => response.writeHead(307, location && { location }).end();
  const realm = (url) => (_, response) =>
    response.writeHead(401, { 'www-authenticate': `Bearer realm="${url}"` }).end();
  const endless = ({ method }, response) => {
    const write = (error?) => error || response.write(Buffer.alloc(65_536), write);
    return method === 'HEAD' ? response.end() : write();
  };
  const byName = other.host.replace('127.0.0.1', 'localhost');
  for (const [handle, why] of [
    [redirect('/again'), 'redirects too often'],
    [redirect(`http://${registry.host}/`), 'not HTTPS'],
    [redirect(undefined), 'not HTTPS'],
    [redirect(`https://${other.host}/`), 'private address'],
    [redirect(`https://${byName}/`), 'private address'],
    [realm(`https://${other.host}/`), 'private address'],
    [realm(`http://${registry.host}/`), 'not HTTPS'],
    [realm(`https://${registry.host}/token`), 'it is private'],
    [endless, 'over 1 MiB'],
    [(_, response) => response.end('<html>'), 'malformed'],
    [(_, response) => response.setHeader('docker-content-digest', appDigest).end('{}'), 'does not match its digest'],
    [(_, response) => response.writeHead(404).end(), 'does not have it'],
    [(_, response) => response.writeHead(429).end(), 'rate limit'],
    [(_, response) => response.writeHead(503).end(), 'status 503'],
    [({ socket }) => socket.destroy(), 'does not answer'],
  ]) {
    Object.assign(registry, { handle, requests: [] });
    const users = usersWith();
    t.match(await users.lookUp(app), { user: 'unknown', why }, why);
    t.ok(registry.requests.length <= 5, 'after few requests');
    t.match(users.cached(app), { why }, 'and it is not asked again at once');
  }
  t.strictSame(other.requests, [], 'a private host that is not listed is never called');
});

t.test('a registry without the digest header works', async (t) => {
  registry.handle = (request, response) =>
    request.method === 'HEAD' ? response.end() : registry.serve(request, response);
  t.strictSame(await lookUp('app:1'), NON_ROOT);
});

t.test('a slow registry costs one wait, and the look-up goes on', async (t) => {
  const held = [];
  registry.handle = (...exchange) => held.push(exchange);
  const users = usersWith({}, { waitMs: 20 });
  t.match(await users.lookUp(app), { why: 'slow to answer' });
  t.match(users.cached(`${registry.host}/another`), { why: 'slow to answer' }, 'another image does not wait');
  await eventually(() => held.length);
  registry.handle = registry.serve;
  registry.serve(...held[0]);
  await eventually(() => users.cached(app).user === 'non-root');
  t.equal(users.cached(`${registry.host}/another`), undefined, 'the answer ends the outage');
});

t.test('an answer that never ends is cut off, and few run at once', async (t) => {
  registry.handle = (_, response) => response.write('{');
  const users = usersWith({}, { limitMs: 300 });
  const results = await Promise.all(
    Array.from({ length: 17 }, (_, n) => users.lookUp(`${registry.host}/a${n}@${appDigest}`)),
  );
  t.match(results, Array(17).fill({ why: 'does not answer' }));
  t.ok(registry.requests.length <= 16, 'the last one learnt of the outage while it waited for its turn');
});

t.test('in a burst of images, each waits for its turn', async (t) => {
  registry.handle = registry.serve;
  const users = usersWith({}, { waitMs: 60_000, limitMs: 60_000 });
  const results = await Promise.all(
    Array.from({ length: 50 }, (_, n) => users.lookUp(`${registry.host}/a${n}@${appDigest}`)),
  );
  t.strictSame(results, Array(50).fill(NON_ROOT));
});

t.test('a registry that is down is asked again later', async (t) => {
  const host = `127.0.0.1:${await freePort()}`;
  const users = usersWith({ registries: [host] }, { retryMs: 500 });
  t.match(await users.lookUp(`${host}/a`), { why: 'does not answer' });
  await t.resolves(eventually(() => users.cached(`${host}/b`) === undefined));
});

t.test('credentials stay with their host', async (t) => {
  const ours = { username: 'admin', password: 'secret' };
  const basic = `Basic ${btoa('admin:secret')}`;
  registry.handle = ({ headers, url }, response) =>
    headers.authorization === 'Bearer granted'
      ? response.writeHead(307, { location: `https://${other.host}${url}` }).end()
      : response.writeHead(401, { 'www-authenticate': `Bearer service=s, realm="https://${other.host}/token"` }).end();
  other.handle = (request, response) =>
    request.url.startsWith('/token') ? response.end('{"access_token":"granted"}') : other.serve(request, response);
  for (const [auths, sent, title] of [
    [{ [registry.host]: ours }, [], "the registry's go to no other realm"],
    [{ [other.host]: ours }, [], "the realm's are not spent for another registry"],
    [
      { [registry.host]: ours, [`https://${other.host}/v1/`]: { auth: btoa('admin:secret') } },
      [basic],
      'unless both have the same',
    ],
  ]) {
    other.requests = [];
    t.strictSame(await lookUp('app:1', { ...BOTH, dockerConfigFile: dockerConfig(auths) }), NON_ROOT);
    t.equal(other.requests[0].line, 'GET /token?service=s&scope=repository%3Aapp%3Apull');
    t.strictSame(
      other.requests.flatMap(({ authorization }) => authorization ?? []),
      sent,
      title,
    );
  }
});

t.test('a broken Docker config file is named, and not quoted', async (t) => {
  const open = (dockerConfigFile) => ImageUsers.open({ registries: [], mirrors: {}, dockerConfigFile });
  await t.rejects(open(dockerConfig('secret')), { message: /config\.json: it is not JSON$/ });
  await t.rejects(open(dockerConfig('{}')), { message: /must have required property 'auths'/ });
  await t.rejects(open('/no/such.json'), { message: /no such file/ });
});

t.test('which addresses are public', async (t) => {
  const inner = ['10.0.0.1', '127.0.0.2', '169.254.1.1', '172.31.0.1', '100.64.0.1', '0.0.0.0', '::', '::1', 'fd00::1'];
  t.strictSame([...inner, 'fe80::1', '::ffff:a00:1', '64:ff9b::a00:1'].filter(isPublicAddress), []);
  t.ok(['203.0.113.1', '2001:db8::1', '64:ff9b::cb00:7101'].every(isPublicAddress));
});
