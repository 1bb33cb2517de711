import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import t from 'tap';
import { mustRun, root, run, tempDir } from './processes.ts';

const PROGRAMS = ['etcd', 'kube-apiserver', 'kubectl'];
const dir = tempDir();
const assets = join(dir, 'controller-tools/envtest');
mkdirSync(assets, { recursive: true });
for (const name of PROGRAMS) writeFileSync(join(assets, name), `#!/bin/sh\necho ${name}\n`, { mode: 0o755 });
await mustRun('tar', ['-czf', 'envtest.tar.gz', 'controller-tools'], { cwd: dir });
const archive = readFileSync(join(dir, 'envtest.tar.gz'));

let downloads = 0;
const server = createServer((_request, response) => response.end(archive, () => downloads++)).listen(0, '127.0.0.1');
await once(server, 'listening');
t.teardown(() => server.close());

// A machine without micromamba or conda.
const PATH = join(dir, 'path');
mkdirSync(PATH);
for (const name of 'bash curl cut dirname grep gzip ln mkdir openssl rm sed tar tr uname'.split(' ')) {
  symlinkSync((await mustRun('sh', ['-c', `command -v ${name}`])).trim(), join(PATH, name));
}

/** Runs the script with the shipped list of archives, pointed at the local server. */
function fetchTools(target: string, sum: string, env = {}) {
  const ENVTEST_SUMS = join(dir, 'sums');
  const shipped = readFileSync(join(root, 'test/support/envtest.sha512'), 'utf8');
  writeFileSync(
    ENVTEST_SUMS,
    shipped.replace(/^\w{128} +https:\/\/[^/]+/gm, `${sum}  http://127.0.0.1:${server.address().port}`),
  );
  return run(join(root, 'test/support/fetch-tools.sh'), [target], { env: { PATH, ENVTEST_SUMS, ...env } });
}
const sum = createHash('sha512').update(archive).digest('hex');

t.test('the envtest archive is fetched once', async (t) => {
  const target = tempDir();
  t.match(await fetchTools(target, sum), { code: 0, stderr: 'Downloading' });
  for (const name of PROGRAMS) t.equal(await mustRun(join(target, 'bin', name), []), `${name}\n`);
  t.strictSame([(await fetchTools(target, sum)).code, downloads], [0, 1]);
});

t.test('one that does not match its sum is not unpacked', async (t) => {
  const target = tempDir();
  t.match(await fetchTools(target, '0'.repeat(128)), { code: 1, stderr: 'does not match its SHA-512 sum' });
  t.notOk(existsSync(join(target, 'envtest/etcd')));
});

t.test('KUBEBUILDER_ASSETS comes first, and must be whole', async (t) => {
  const target = tempDir();
  t.strictSame(await fetchTools(target, sum, { KUBEBUILDER_ASSETS: assets }), { code: 0, stdout: '', stderr: '' });
  t.equal(await mustRun(join(target, 'bin/kubectl'), []), 'kubectl\n');
  t.match(await fetchTools(target, sum, { KUBEBUILDER_ASSETS: dir }), {
    code: 1,
    stderr: 'must hold etcd kube-apiserver kubectl',
  });
});
