// Holds README.md and docs/ to the product: their examples, defaults, ids and links.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, normalize } from 'node:path';
import t from 'tap';
import { RULES } from '../../src/policy/finding.ts';
import { withDefaults } from '../../src/policy/settings.ts';
import { workload } from '../report/check/support.ts';
import { bin } from '../support/cli.ts';
import { startCluster } from '../support/cluster.ts';
import { installPaasCrds } from '../support/crds.ts';
import { claim, namespace, pod } from '../support/objects.ts';
import { eventually, root, run, tempDir, tool } from '../support/processes.ts';
import { create, register, startWebhook } from '../support/webhook.ts';
import { parse } from '../support/yaml.ts';

const read = (file: string) => readFileSync(join(root, file), 'utf8');
const filesIn = (dir: string, extension: string) =>
  readdirSync(join(root, dir), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith(extension))
    .map((file) => join(dir, file));
const PAGES = ['README.md', ...filesIn('docs', '.md')];
const FENCE = /^( *)```(\w*)\n([^]*?)^\1```$/gm;

const blocksOf = (page: string, language: string) =>
  [...read(page).matchAll(FENCE)]
    .filter((match) => match[2] === language)
    .map(([, indent, , text]) => text.replace(new RegExp(`^${indent}`, 'gm'), ''));

t.test('relative links and anchors resolve', async (t) => {
  const prose = (page: string) => read(page).replace(FENCE, '');
  const anchorsOf = (page: string) =>
    [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^-\w ]/g, '')
        .replaceAll(' ', '-'),
    );
  for (const page of PAGES) {
    for (const [link, path, anchor] of prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = path ? normalize(join(dirname(page), path)) : page;
      t.ok(existsSync(join(root, target)) && (!anchor || anchorsOf(target).includes(anchor)), `${page}: ${link}`);
    }
  }
  for (const page of PAGES.slice(1)) t.match(read('README.md'), `](${page})`, `the README lists ${page}`);
});

t.test('the documented defaults are the real ones', async (t) => {
  t.strictSame(parse(blocksOf('docs/settings.md', 'yaml')[0]), withDefaults());
});

t.test('each id is in a table of its page', async (t) => {
  for (const [page, ids] of Object.entries(RULES)) {
    const tables = read(`docs/${page}.md`).match(/^\|.*/gm).join('\n');
    t.strictSame(
      ids.filter((id) => !tables.includes(`\`${id}\``)),
      [],
      page,
    );
  }
});

t.test('the examples print what the pages show', async (t) => {
  const cluster = await startCluster();
  await installPaasCrds(cluster);
  const webhook = await startWebhook(cluster);
  t.teardown(() => webhook.stop().then(cluster.stop));
  await register(cluster, webhook);

  const home = tempDir();
  mkdirSync(join(home, 'bin'));
  symlinkSync(bin, join(home, 'bin/paasgate'));
  symlinkSync(tool('kubectl'), join(home, 'bin/kubectl'));
  const { client, endpoints } = cluster.etcd;
  const env = { PATH: `${home}/bin:${dirname(process.execPath)}:${process.env.PATH}`, KUBECONFIG: cluster.kubeconfig };
  const etcdEnv = {
    ETCDCTL_ENDPOINTS: endpoints.join(),
    ETCDCTL_CACERT: client.ca,
    ETCDCTL_CERT: client.cert,
    ETCDCTL_KEY: client.key,
  };
  // sudo would drop the variables that name this test's etcd.
  const shell = (command: string, cwd = root) =>
    run('sh', ['-ec', `exec 2>&1\n${command.replace(/^sudo /gm, '')}`], { cwd, env: { ...env, ...etcdEnv } });
  const apply = (...names: string[]) =>
    cluster.mustKubectl(['apply', ...names.map((name) => `--filename=manifests/examples/${name}.yaml`)]);

  const replayed = new Set<string>();
  async function replay(page: string, cwd = root, normal = (text: string) => text) {
    replayed.add(page);
    const examples = blocksOf(page, 'console').flatMap((block) => block.split(/^\$ /m).slice(1));
    t.ok(examples.length > 0, `${page} has examples`);
    for (const example of examples) {
      const [command, ...lines] = example.split('\n');
      const { stdout } = await shell(command, cwd);
      t.equal(normal(stdout).trimEnd(), normal(lines.join('\n')).trimEnd(), `${page}: ${command}`);
    }
  }
  /** Runs the `sh` block that holds `words`. */
  async function succeeds(page: string, words: string, cwd = root) {
    const { code, stdout } = await shell(
      blocksOf(page, 'sh').find((block) => block.includes(words)),
      cwd,
    );
    t.equal(code, 0, `${page}: ${words}`, { stdout });
    return stdout;
  }

  await replay('docs/check.md', join(root, 'manifests/examples'));

  // No controller runs here, so that the pages can show namespaces that are missing.
  await apply('paas', 'storage');
  await create(cluster, ...['argocd', 'ns1', 'ns2'].map((name) => namespace(`my-paas-${name}`, 'my-paas')));
  await apply('paasns');
  await create(cluster, namespace('my-paas-my-ns', 'my-paas'));
  await replay('README.md');
  t.match(await succeeds('docs/volumes.md', 'fs-group-reason'), 'injected: fsGroup 65532');
  t.match(await succeeds('docs/cannot-write.md', 'describe pod'), 'injected: fsGroup 65532');

  // A warning that only a controller gets reaches the team through the same command.
  const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'inline', uid: 'uid-1', controller: true };
  const inline = [{ csi: { driver: 'disk.example.com' } }];
  await create(cluster, pod('my-paas-ns1/inline', inline, { metadata: { ownerReferences: [owner] } }));
  const events = blocksOf('docs/volumes.md', 'sh')[0];
  await eventually(async () => /ReplicaSet\/inline +\[existing-data\]/.test((await shell(events)).stdout));

  await succeeds('docs/install.md', 'kubectl delete validatingwebhookconfiguration');
  await eventually(() => apply('paasns-stacked', 'paas-collision'));
  await cluster.mustKubectl(['-n', 'my-paas-ns1', 'delete', 'pod/app', 'pod/inline', 'pvc/data']);
  await apply('pod-existing-volume');
  const backup = pod('my-paas-ns1/backup', ['web']);
  await create(cluster, claim('my-paas-ns1/web', { storageClassName: 'disk', group: 65532 }));
  await eventually(async () => {
    const stored = await cluster.must('POST', '/api/v1/namespaces/my-paas-ns1/pods?dryRun=All', backup);
    return stored.spec.securityContext.fsGroup === undefined;
  });
  await create(cluster, backup, workload('Deployment', pod('my-paas-ns1/web', ['web'])));
  await replay('docs/audit.md');

  await create(cluster, namespace('my-paas-legacy'));
  await succeeds('docs/tenancy.md', 'adopt-by');

  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  for (const name of ['worker-1', 'worker-2']) {
    await create(cluster, { apiVersion: 'v1', kind: 'Node', metadata: { name }, status });
  }
  await shell('paasgate node-age set worker-2 2023-07-01 --yes', home);
  await succeeds('docs/node-age.md', 'node-age save', home);
  const saved = parse(readFileSync(join(home, 'ages.yaml'), 'utf8'));
  t.equal(saved['worker-2'], '2023-07-01T00:00:00Z');
  writeFileSync(join(home, 'ages.yaml'), blocksOf('docs/node-age.md', 'yaml')[0].replace(/^1234:.*/m, ''));
  // Ages, and the time at which worker-1 joined, depend on the day.
  await replay('docs/node-age.md', home, (text) =>
    text
      .replace(/\(\d\w+\)/g, '(AGE)')
      .replace(/^(worker-1 +)\S+/m, '$1NOW')
      .replace(/ +/g, ' '),
  );
  await succeeds('docs/node-age-job.md', 'save --apply');

  const pagesWithExamples = PAGES.filter((page) => blocksOf(page, 'console').length > 0);
  t.strictSame(
    pagesWithExamples.filter((page) => !replayed.has(page)),
    [],
    'no page with examples is left out',
  );
});
