// Look-ups in Debian's docker-registry, of images that buildah built. `make test-registry` runs this.
import { randomUUID, sign, X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { ImageUsers } from '../../../src/registry/image-users.ts';
import { startDistribution } from '../../support/distribution.ts';
import { mustRun, tempDir } from '../../support/processes.ts';
import { registryTls, startRegistry } from '../../support/registry.ts';

const dir = tempDir();
const storage = { filesystem: { rootdirectory: join(dir, 'registry') } };
async function serve(config = {}) {
  const registry = await startDistribution(registryTls, { storage, ...config });
  t.teardown(() => registry.stop());
  return registry;
}
const open = await serve();

const buildah = async (...args: string[]) =>
  (await mustRun('buildah', [`--root=${dir}/images`, `--runroot=${dir}/run`, '--storage-driver=vfs', ...args])).trim();
async function build(name: string, user: string, arch = 'amd64') {
  const context = tempDir();
  writeFileSync(join(context, 'Dockerfile'), `FROM scratch\nCOPY Dockerfile /\n${user && `USER ${user}`}\n`);
  await buildah('build', '--isolation=chroot', `--arch=${arch}`, `--tag=localhost/${name}`, context);
}
await build('root', '');
await build('named', 'grafana');
await build('numbered', '1001:0', 'arm64');
await build('root-arm', '0:1000', 'arm64');
const INDEXES = { both: ['named', 'numbered'], mixed: ['named', 'root-arm'] };
for (const [name, images] of Object.entries(INDEXES)) {
  await buildah('manifest', 'create', `localhost/${name}`, ...images.map((it) => `containers-storage:localhost/${it}`));
}
const EXPECTED = { root: 'root', named: 'non-root', numbered: 'non-root', both: 'non-root', mixed: 'root' };

function lookUp(host: string, name: string, { hosts = [], auths = {} } = {}) {
  const dockerConfigFile = join(dir, 'config.json');
  writeFileSync(dockerConfigFile, JSON.stringify({ auths }));
  const settings = { registries: [host, ...hosts], mirrors: {}, dockerConfigFile };
  return new ImageUsers(settings, { waitMs: 10_000 }).lookUp(`${host}/${name}`);
}

for (const format of ['oci', 'v2s2']) {
  await t.test(`images and indexes in the format ${format}`, async (t) => {
    for (const [name, user] of Object.entries(EXPECTED)) {
      const push = name in INDEXES ? ['manifest', 'push', '--all'] : ['push'];
      const flags = [`--format=${format}`, '--tls-verify=false', `--digestfile=${dir}/digest`];
      await buildah(...push, ...flags, `localhost/${name}`, `docker://${open.host}/team/${name}:${format}`);
      t.strictSame(await lookUp(open.host, `team/${name}:${format}`), { user }, name);
      t.strictSame(await lookUp(open.host, `team/${name}@${readFileSync(`${dir}/digest`)}`), { user }, 'by digest');
    }
    t.match(await lookUp(open.host, 'team/named:other'), { why: 'does not have it' });
  });
}

const IMAGE = 'team/both:oci';
const NON_ROOT = { user: 'non-root' };
const LOGIN = { username: 'admin', password: 'secret' };

t.test('basic authentication', async (t) => {
  const path = join(dir, 'htpasswd');
  // The bcrypt hash of LOGIN's password.
  writeFileSync(path, 'admin:$2b$04$abcdefghijklmnopqrstuu2r9OfJnfCsdneAXAGHnS4UpFFP8WIrW\n');
  const { host } = await serve({ auth: { htpasswd: { realm: 'test', path } } });
  t.match(await lookUp(host, IMAGE), { why: 'it is private' });
  t.match(await lookUp(host, IMAGE, { auths: { [host]: { ...LOGIN, password: 'wrong' } } }), { why: 'it is private' });
  t.strictSame(await lookUp(host, IMAGE, { auths: { [host]: LOGIN } }), NON_ROOT);
});

t.test('token authentication', async (t) => {
  const realm = await startRegistry();
  t.teardown(() => realm.stop());
  realm.handle = ({ url, headers }, response) => {
    const query = new URL(url, 'https://localhost').searchParams;
    const [type, name, action] = query.get('scope').split(':');
    const isAllowed = name === 'team/named' || headers.authorization === `Basic ${btoa('admin:secret')}`;
    response.end(
      JSON.stringify({ token: jwt(query.get('service'), isAllowed ? [{ type, name, actions: [action] }] : []) }),
    );
  };
  const token = {
    realm: `https://${realm.host}/token`,
    service: 'test',
    issuer: 'test',
    rootcertbundle: registryTls.ca,
  };
  const { host } = await serve({ auth: { token } });
  const hosts = [realm.host];
  t.strictSame(await lookUp(host, 'team/named:oci', { hosts }), NON_ROOT, 'a public image, with an anonymous token');
  t.equal(realm.requests.length, 1, 'one token for the whole look-up');
  t.match(await lookUp(host, IMAGE, { hosts }), { why: 'it is private' });
  t.strictSame(await lookUp(host, IMAGE, { hosts, auths: { [host]: LOGIN, [realm.host]: LOGIN } }), NON_ROOT);
});

function jwt(aud: string, access: object[]) {
  const x5c = [new X509Certificate(readFileSync(registryTls.cert)).raw.toString('base64')];
  const claims = { iss: 'test', aud, access, jti: randomUUID(), exp: Math.floor(Date.now() / 1000) + 300 };
  const text = [{ alg: 'ES256', x5c }, claims]
    .map((it) => Buffer.from(JSON.stringify(it)).toString('base64url'))
    .join('.');
  const signature = sign('sha256', Buffer.from(text), {
    key: readFileSync(registryTls.key),
    dsaEncoding: 'ieee-p1363',
  });
  return `${text}.${signature.toString('base64url')}`;
}

t.test('a redirect to storage on another host', async (t) => {
  const bucket = await startRegistry();
  t.teardown(() => bucket.stop());
  bucket.handle = ({ url }, response) => response.end(readFileSync(join(storage.filesystem.rootdirectory, url)));
  const { host } = await serve({
    middleware: { storage: [{ name: 'redirect', options: { baseurl: `https://${bucket.host}` } }] },
  });
  t.match(await lookUp(host, IMAGE), { why: 'private address' });
  t.strictSame(await lookUp(host, IMAGE, { hosts: [bucket.host] }), NON_ROOT);
  t.equal(bucket.requests.length, 2, 'the configuration of each platform, and no layer');
});

t.test('a mirror that pulls through', async (t) => {
  const mirror = await serve({
    storage: { filesystem: { rootdirectory: tempDir() } },
    proxy: { remoteurl: `https://${open.host}` },
  });
  const settings = { registries: [open.host], mirrors: { [open.host]: mirror.host } };
  t.strictSame(await new ImageUsers(settings, { waitMs: 10_000 }).lookUp(`${open.host}/${IMAGE}`), NON_ROOT);
  t.match(mirror.output.stdout, 'HEAD /v2/team/both/manifests/oci');
});
