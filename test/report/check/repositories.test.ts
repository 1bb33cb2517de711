// Repositories as people keep them: overlays, charts, GitOps objects and templates. The real kubectl renders.
import { chmodSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { withDefaults } from '../../../src/policy/settings.ts';
import { noCluster } from '../../../src/report/check/applied.ts';
import { check } from '../../../src/report/check/check.ts';
import { readInput } from '../../../src/report/check/input.ts';
import { paasgate } from '../../support/cli.ts';
import { claim, paas, paasNs, pod } from '../../support/objects.ts';
import { tool } from '../../support/processes.ts';
import { brief, checked, folderWith, workload, yaml } from './support.ts';

process.env.PATH = dirname(tool('kubectl'));

/** Objects, or a file's text, by path. The new folder becomes the current one. */
function repository(files: Record<string, string | object>) {
  const texts = Object.entries(files).map(([name, it]) => [name, typeof it === 'string' ? it : yaml([it].flat())]);
  process.chdir(folderWith({ '.git/HEAD': '', ...Object.fromEntries(texts) }));
}
const report = async (sources: object) => check(await readInput(sources), noCluster(Date.now()), withDefaults());
const files = (...filename: string[]) => report({ filename });
const rendered = (...kustomize: string[]) => report({ kustomize });
const toRender = ({ findings }) => findings.flatMap(({ rule, file }) => (rule === 'not-rendered' ? dirname(file) : []));

const shop = paas('shop', { namespaces: ['dev'] });
const patch = { ...shop, spec: { namespaces: { prod: {} } } };
const base = { 'base/kustomization.yaml': { resources: ['all.yaml'] }, 'base/all.yaml': [shop, paasNs('shop-dev/a')] };
const web = workload('Deployment', pod('shop-dev/web', []));

t.test('a patch is never judged as an object, and neither is what it changes', async (t) => {
  const target = { group: 'cpet.belastingdienst.nl', version: 'v1alpha2', kind: 'Paas', name: 'shop' };
  const operations = JSON.stringify([{ op: 'add', path: '/spec/namespaces/prod', value: {} }]);
  const transformer = { apiVersion: 'builtin', kind: 'PatchTransformer', metadata: { name: 'p' }, path: 'patch.yaml' };
  const forms = {
    patches: [{ patches: [{ path: 'patch.yaml' }] }, { 'prod/patch.yaml': patch }],
    patchesStrategicMerge: [{ patchesStrategicMerge: ['./sub/patch.yaml'] }, { 'prod/sub/patch.yaml': patch }],
    patchesJson6902: [{ patchesJson6902: [{ target, path: 'patch.json' }] }, { 'prod/patch.json': operations }],
    inline: [{ patches: [{ patch: yaml([patch]) }] }],
    'inline, deprecated': [{ patchesStrategicMerge: [yaml([patch])] }],
    'a pattern for the kind': [{ patches: [{ target: { kind: 'Paas|Other' }, patch: operations }] }],
    transformers: [{ transformers: ['t.yaml'] }, { 'prod/t.yaml': transformer, 'prod/patch.yaml': patch }],
    components: [
      { components: ['../more'] },
      { 'more/Kustomization': { kind: 'Component', patches: [{ path: 'patch.yaml' }] }, 'more/patch.yaml': patch },
    ],
  };
  for (const [name, [fields, more]] of Object.entries(forms)) {
    const kustomization = { resources: ['../base', 'b.yaml'], ...fields };
    repository({ ...base, 'prod/kustomization.yml': kustomization, 'prod/b.yaml': paasNs('shop-prod/b'), ...more });
    t.match(await rendered('prod'), { objects: 3, errors: { length: 0 }, findings: { length: 0 } }, `-k: ${name}`);
    const findings = { length: 1, 0: { file: 'prod/kustomization.yml', message: /paasgate check -k prod$/ } };
    t.match(await files('.'), { objects: 0, errors: { length: 0 }, findings }, `-f: ${name}`);
  }
});

t.test('what a kustomization leaves alone is still judged', async (t) => {
  const prod = { resources: ['../base', 'more.yaml'], patches: [{ path: 'patch.yaml' }], commonLabels: { a: 'b' } };
  const more = { ...base, 'prod/more.yaml': [web, paasNs('default/stray')], 'prod/kustomization.yaml': prod };
  repository({ ...more, 'prod/patch.yaml': { ...web, spec: { replicas: 2 } } });
  t.strictSame(brief(await files('.')), ['not-checked not-rendered', 'violation paasns-outside-hierarchy stray']);
  t.match(await files('prod/patch.yaml'), { objects: 0, findings: [{ file: 'prod/kustomization.yaml' }] }, 'by name');
  t.strictSame(toRender(await files('prod')), ['prod'], 'its base is outside the input');

  const both = await report({ filename: ['.'], kustomize: ['prod'] });
  t.match(both, { objects: 4, findings: { length: 1 } }, 'with -k too, each object counts once');
  t.has(both.findings, [{ file: 'prod/kustomization.yaml', line: undefined, object: { name: 'stray' } }]);

  repository({ ...more, 'prod/patch.yaml': { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' } } });
  t.match(await files('.'), { objects: 4, findings: { length: 1 } }, 'a patch to a kind that no policy reads');
});

t.test('a patch that no kustomization lists', async (t) => {
  const partial = { ...web, spec: { template: web.spec.template } };
  const job = workload('Job', pod('a/job', []));
  repository({
    ...base,
    'base/kustomization.yaml': 'resources: [all.yaml, patch-job.yaml]\n#patches: [{path: metrics.yaml}]',
    'base/metrics.yaml': partial,
    'base/patches/quota.yaml': patch,
    'base/patch-job.yaml': job,
    'base/dispatcher.yaml': web,
    'plain/web_patch.yaml': partial,
    'plain/patch-job.yaml': job,
  });
  const { objects, findings } = await files('.');
  t.equal(objects, 5);
  t.strictSame(
    findings.map(({ rule, file }) => `${rule} ${file}`),
    ['base/metrics.yaml', 'base/patches/quota.yaml', 'plain/web_patch.yaml'].map((file) => `not-rendered ${file}`),
  );
  t.match(await files('base/patch-job.yaml'), { objects: 1 });
});

t.test("a kustomization's namespace counts as kustomize counts it", async (t) => {
  const inner = [shop, paasNs('default/a'), { ...paasNs('x/b'), metadata: { name: 'b' } }, web];
  for (const [below, above] of [
    ['shop-dev', undefined],
    ['default', 'shop-dev'],
    ['shop-dev', 'shop-typo'],
  ]) {
    repository({
      'base/all.yaml': inner,
      'base/kustomization.yaml': { namespace: below, resources: ['all.yaml'] },
      'prod/kustomization.yaml': { namespace: above, bases: ['../base/'] },
    });
    const verdicts = ({ findings, workloads }) =>
      [...findings, ...workloads].map(({ rule, object }) => `${rule} ${object.namespace}/${object.name}`).sort();
    const byFiles = await report({ filename: ['.'], namespace: 'other' });
    t.strictSame(verdicts(byFiles), verdicts(await rendered('prod')), `${below} in ${above}`);
    t.equal(byFiles.findings.length, above === 'shop-typo' ? 2 : 0);
  }
  const overlay = (namespace: string) => ({ namespace, resources: ['../base'] });
  repository({ ...base, 'a/kustomization.yaml': overlay('shop-a'), 'b/kustomization.yaml': overlay('shop-b') });
  t.strictSame(toRender(await files('.')), ['a', 'b'], 'two overlays that disagree');
});

t.test('odd kustomizations', async (t) => {
  repository({
    'loop/kustomization.yaml': { resources: ['.', 'shop.yaml', 7, null], patches: [null, { path: 'absent.yaml' }] },
    'loop/shop.yaml': shop,
    "it's/kustomization.yaml": { namePrefix: 'x-' },
    'data/kustomization.yaml': { configMapGenerator: [{ name: 'c', files: ['key=helper.yaml'] }] },
    'data/helper.yaml': 'kind: Pod\n{{ not yaml',
    'broken/kustomization.yaml': 'a: 1\n b: 2',
  });
  const result = await files('.');
  t.match(result, { objects: 0, errors: { length: 1, 0: { file: 'broken/kustomization.yaml', line: 2 } } });
  t.strictSame(toRender(result), ["it's", 'loop']);
  t.match(result.findings[0].message, `-k 'it'\\''s'`);
});

t.test('-k takes kustomize before kubectl, and says why it fails', async (t) => {
  repository({
    ...base,
    'bad/kustomization.yaml': { bases: ['absent.yaml'] },
    'none/kustomization.yaml': { namespace: 'a', resources: [] },
    'bin/kustomize': `#!/bin/sh\ntest "$1" = build && echo '${JSON.stringify(shop)}'`,
  });
  const { errors } = await rendered('bad', 'none', 'bin');
  t.match(errors, [
    { file: 'bad/kustomization.yaml', message: /^kubectl kustomize failed: accumulating.*absent.yaml/ },
    { message: 'it renders to no object' },
    { file: 'bin', message: 'needs a folder with a kustomization.yaml' },
  ]);
  const withPath = (PATH: string) => paasgate(['check', '-k', 'base'], { cwd: process.cwd(), env: { PATH } });
  t.match(await withPath('/absent'), { code: 2, stderr: 'needs kustomize or kubectl' });
  chmodSync('bin/kustomize', 0o755);
  t.match(await withPath(`${process.env.PATH}:${process.cwd()}/bin`), { code: 0, stdout: 'Checked 1 object ' });
});

t.test('objects that stand for other objects fail --strict, under -f and -k', async (t) => {
  const object = (apiVersion: string, kind: string) => ({ apiVersion, kind, metadata: { name: kind.toLowerCase() } });
  repository({
    'kustomization.yaml': { resources: ['apps.yaml'] },
    'flux/kustomization.yaml': object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization'),
    'apps.yaml': [
      object('helm.toolkit.fluxcd.io/v2', 'HelmRelease'),
      object('argoproj.io/v1alpha1', 'Application'),
      object('argoproj.io/v1alpha1', 'ApplicationSet'),
      object('source.toolkit.fluxcd.io/v1', 'HelmChart'),
    ],
  });
  const expected = ['application', 'applicationset', 'helmrelease', 'kustomization'];
  const unrendered = expected.map((name) => `not-checked not-rendered ${name}`);
  t.strictSame(brief(await files('.')), unrendered);
  t.strictSame(brief(await rendered('.')), unrendered.slice(0, -1));
  t.strictSame(brief(await report({ filename: ['.'], kustomize: ['.'] })), unrendered, 'each once');
  t.match(await paasgate(['check', '-f', '.', '--strict'], { cwd: process.cwd() }), { code: 1 });
});

t.test('--exclude', async (t) => {
  repository({ 'repo/shop.yaml': shop, 'repo/ci/old/a.tmpl.yaml': 'name: {{ name }}\nkind: {% x %}' });
  const errorsWith = async (glob: string, root = 'repo') =>
    (await report({ filename: [root], exclude: [glob] })).errors;
  const absolute = join(process.cwd(), 'repo');
  const globs = ['*.tmpl.yaml', 'old', 'old/', 'ci/old', 'ci/**', './repo/ci/', '**/old/*', '*.{j2,tmpl}.*'];
  for (const glob of [...globs, `${absolute}/ci`]) {
    t.strictSame([await errorsWith(glob), await errorsWith(glob, absolute)], [[], []], glob);
  }
  for (const glob of ['tmpl', 'old/a.tmpl.yaml', 'repo/*.tmpl.yaml', '!shop.yaml', absolute.split('/')[1]]) {
    t.match(await errorsWith(glob), [{ message: /leave it out with --exclude/ }], glob);
  }
  const named = ['-f', 'repo/shop.yaml', 'repo/ci/old/a.tmpl.yaml', '--exclude', 'ci'];
  t.match(await paasgate(['check', ...named], { cwd: process.cwd() }), { code: 0 }, 'files that a shell has listed');
  await t.rejects(errorsWith('*'), /no Kubernetes object in repo outside --exclude/);

  repository({ ...base, 'base/patch.yaml': patch, 'base/kustomization.yaml': { patches: [{ path: 'patch.yaml' }] } });
  symlinkSync('base/patch.yaml', 'link.yaml');
  t.match(await report({ filename: ['.'], exclude: ['kustomization.yaml'] }), { objects: 2 }, 'a patch stays a patch');
});

t.test('YAML that lost its indentation', async (t) => {
  const head = 'apiVersion: cpet.belastingdienst.nl/v1alpha2\nkind: Paas\n';
  const podHead = 'apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  volumes:\n';
  const cases: [string, number, string | RegExp][] = [
    [`${head}metadata:\nname: a\n`, 3, 'metadata is empty. If "name" below it belongs inside, indent that'],
    [`${head}metadata:\nspec: {}\n`, 3, /^metadata is empty$/],
    [`${head}metadata:\n  name:\n`, 4, 'metadata.name is empty'],
    [`${head}metadata: {name: a}\nspec:\nnamespaces: {}\n`, 4, 'spec is empty. If "namespaces"'],
    [`${head}metadata:\n  name: a\n  labels:\n  team: b\n`, 5, 'metadata.labels is empty. If "team"'],
    [`${podHead}  - csi:\n      driver:\n`, 7, 'spec.volumes[0].csi.driver is empty'],
  ];
  for (const [text, line, message] of cases) t.match((await checked(text)).errors, [{ line, message }], `${message}`);
  const asExported = `${head}metadata:\n  creationTimestamp: null\n  labels:\n  name: a\nspec:\nstatus: {}\n`;
  t.match(await checked(asExported), { objects: 1, errors: { length: 0 } });
});

const storageClass = (provisioner: string) => ({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name: 'disk' },
  provisioner,
});
const app = (name: string) => [pod(`a/${name}`, [name]), claim(`a/${name}`, { storageClassName: 'disk' })];

t.test('it asks only for a CSIDriver that can exist', async (t) => {
  const lacking = async (provisioner: string) =>
    (await checked([storageClass(provisioner), ...app('app')])).findings.filter(({ rule }) => rule === 'facts-lacking');
  for (const name of ['rancher.io/local-path', 'example.com/nfs', 'kubernetes.io/rbd', 'my_driver', 'a'.repeat(64)]) {
    t.strictSame(await lacking(name), [], name);
  }
  t.match(await lacking('Disk.example.com'), [{ message: 'CSIDriver "Disk.example.com"' }]);
  t.match(await lacking('kubernetes.io/aws-ebs'), [{ message: 'CSIDriver "ebs.csi.aws.com"' }]);
});

t.test('the text has only what needs a look, and names a missing fact once', async (t) => {
  const run = async (objects: object[], ...flags: string[]) =>
    (await paasgate(['check', '-f', '-', ...flags], { input: yaml([web, ...objects]) })).stdout;
  t.match(await run([]), /^Checked 1 object .*\n$/);
  for (const flags of [[], ['--verbose']]) {
    const text = await run([...app('one'), ...app('two')], ...flags);
    t.match(text, /not checked \[facts-lacking\] Pod a\/one.*\n.*Pod a\/two.*\n {4}.*StorageClass "disk"/);
    t.equal(text.split('"disk"').length, 2);
    t.equal(text.includes('Deployment shop-dev/web'), flags.length > 0);
  }
  const driver = { ...storageClass(''), kind: 'CSIDriver', spec: { fsGroupPolicy: 'File' } };
  t.match(await run([storageClass('disk'), driver, ...app('one')]), /^<stdin>:\d+: Pod a\/one: fsGroup 65532/);
});
