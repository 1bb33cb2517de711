// Needs the npm registry, so `make test` leaves it to `make test-package`.
import { cpSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { issueCertificate } from '../../support/certificates.ts';
import { configFlag } from '../../support/cli.ts';
import { startCluster } from '../../support/cluster.ts';
import { agentFor, send } from '../../support/https.ts';
import { freePort, mustRun, root, start, tempDir } from '../../support/processes.ts';

const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const cluster = await startCluster();
t.teardown(() => cluster.stop());

// The user's own npm settings and cache, without those of the npm that started this test.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_OPTIONS$)/.test(name)));
const npm = (cwd: string, ...args: string[]) => mustRun('npm', [...args, '--prefer-offline'], { cwd, env });

/** A repository with the working tree's files, and nothing built. */
async function copyCheckout() {
  const copy = tempDir();
  const files = await mustRun('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of files.split('\0').filter((name) => name && existsSync(join(root, name)))) {
    cpSync(join(root, file), join(copy, file));
  }
  const git = (...args: string[]) => mustRun('git', args, { cwd: copy });
  await git('init');
  await git('add', '.');
  await git('-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '-m', 'Copy');
  return copy;
}

async function checkCommand(t, command: string) {
  const cwd = tempDir();
  t.equal(await mustRun(command, ['--version'], { cwd }), `${version}\n`, '--version');
  t.match(await mustRun(command, ['--help'], { cwd }), /Examples:\n.*paasgate /s, '--help has examples');

  const { ca, cert, key } = await issueCertificate(cwd, 'webhook');
  const [port, metricsPort] = [await freePort(), await freePort()];
  const flags = [`--tls-cert-file=${cert}`, `--tls-key-file=${key}`, `--port=${port}`, `--metrics-port=${metricsPort}`];
  const server = start(command, ['serve', configFlag(), `--kubeconfig=${cluster.kubeconfig}`, ...flags], { cwd });
  t.teardown(() => server.stop());
  await server.until(async () => (await fetch(`http://127.0.0.1:${metricsPort}/readyz`)).ok);

  const request = {
    uid: 'one',
    operation: 'CREATE',
    kind: { group: '', version: 'v1', kind: 'Pod' },
    resource: { group: '', version: 'v1', resource: 'pods' },
    namespace: 'default',
    userInfo: { username: 'test' },
    object: { metadata: { name: 'app' }, spec: { containers: [{ name: 'app' }] } },
  };
  const body = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request };
  const answer = await send(`https://127.0.0.1:${port}/mutate`, { agent: agentFor({ ca }), body });
  t.match(answer.body.response, { uid: 'one', allowed: true }, 'serve answers a review');
}

t.test('from npm pack', async (t) => {
  const checkout = await copyCheckout();
  symlinkSync(join(root, 'node_modules'), join(checkout, 'node_modules'));
  const prefix = tempDir();
  const archive = await npm(checkout, 'pack', '--silent', `--pack-destination=${prefix}`);
  rmSync(checkout, { recursive: true });
  await npm(prefix, 'install', '--global', `--prefix=${prefix}`, archive.trim());
  await checkCommand(t, join(prefix, 'bin/paasgate'));
});

t.test('from a git URL, into a project', async (t) => {
  const project = tempDir();
  writeFileSync(join(project, 'package.json'), '{}');
  await npm(project, 'install', `git+file://${await copyCheckout()}`);
  await checkCommand(t, join(project, 'node_modules/.bin/paasgate'));
});

// In two steps, since npm cannot build a git dependency while it installs globally.
t.test('from a git URL, globally', async (t) => {
  const prefix = tempDir();
  const archive = await npm(prefix, 'pack', '--silent', `git+file://${await copyCheckout()}`);
  await npm(prefix, 'install', '--global', `--prefix=${prefix}`, archive.trim());
  await checkCommand(t, join(prefix, 'bin/paasgate'));
});
