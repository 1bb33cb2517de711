import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { objectsOf } from '../../policy/tenancy/cluster.ts';
import { paasgate } from '../../support/cli.ts';
import { paas, paasConfig, paasNs } from '../../support/objects.ts';
import { folderWith, yaml } from './support.ts';

const denied = yaml([
  paas('a', { namespaces: ['n'], groups: ['dev'] }),
  paasNs('a-n/x', { groups: ['dev', 'dve%\x1b[2J'] }),
]);
const line = denied.split('\n').findIndex((text) => text.includes('dve')) + 1;
const check = (args: string[], options = {}) => paasgate(['check', ...args], options);

t.test('a folder as people keep it', async (t) => {
  const cwd = folderWith({
    'team/a,b.yml': denied,
    'team/kustomization.yaml': 'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n',
    'team/empty.yaml': '',
    'team/patch.json': '[{"op": "remove", "path": "/spec"}]',
    'README.md': ': [',
    'logo.png': Buffer.from([0, 1]),
    '.git/x.yaml': ': [',
    'chart/Chart.yaml': 'apiVersion: v2\nname: chart\n',
    'chart/templates/x.yaml': '{{- if .Values.x }}',
  });
  symlinkSync('..', join(cwd, 'team/up'));
  const text = await check(['-f', '.', '-f', 'team'], { cwd });
  t.strictSame([text.code, text.stderr], [1, '']);
  t.match(text.stdout, `team/a,b.yml:${line}: violation [unknown-group] PaasNS a-n/x, spec.groups[1]\n`);
  t.match(text.stdout, 'chart/templates: not checked [not-rendered]');
  t.match(
    text.stdout,
    'Checked 2 objects by the files alone (1 of other kinds passed over): 1 violation, 0 warnings, 1 not checked.',
  );
  t.notMatch(text.stdout, '\x1b');

  const github = await check(['-f', join(cwd, 'team'), '-o', 'github'], { cwd });
  t.match(github.stdout, `::error file=team/a%2Cb.yml,line=${line},title=paasgate unknown-group::PaasNS a-n/x`);
  t.match(github.stdout, 'dve%25\\u001b');
});

t.test('unreadable files give status 2, and the others are still checked', async (t) => {
  const cwd = folderWith({
    'bad.yaml': 'a: 1\n b: 2\n',
    'huge.yaml': Buffer.alloc(65 * 2 ** 20, '#'),
    'ok.yaml': denied,
    'wide.yaml': '',
  });
  truncateSync(join(cwd, 'wide.yaml'), 2);
  const { code, stdout, stderr } = await check(['-f', '.', 'absent.yaml', '-o', 'json'], { cwd });
  t.equal(code, 2);
  for (const part of [
    /bad.yaml:2: bad indentation/,
    /huge.yaml: .*limit of 64 MiB/,
    /wide.yaml: .*UTF-8/,
    /absent.yaml: .*no such file/,
  ])
    t.match(stderr, part);
  t.match(JSON.parse(stdout), { errors: { length: 4 }, findings: [{ rule: 'unknown-group', file: 'ok.yaml', line }] });
});

t.test('the bundle finds its pattern engine and its settings reader, which load on demand', async (t) => {
  const cwd = folderWith({ 'settings.yaml': 'paas: {mode: warn}' });
  const input = yaml([
    ...objectsOf('a:n a-n/long'),
    paasConfig({ validations: { paasNs: { name: '^[[:alpha:]]$' } } }),
  ]);
  t.match(await check(['-f', '-', '--config', 'settings.yaml'], { cwd, input }), {
    code: 0,
    stdout: 'Would be denied: The name "long" does not match',
  });
});

t.test('exit status', async (t) => {
  const input = yaml(objectsOf('a-n/x'));
  t.match(await check(['-f', '-'], { input }), { code: 0, stdout: '<stdin>:5: not checked' });
  t.match(await check(['-f', '-', '--strict'], { input }), { code: 1 });
  t.match(await check(['-f', '-'], { input: '' }), { code: 2, stderr: 'no Kubernetes object in standard input' });
  t.match(await check(['-f', '-', '--context', 'prod'], { input }), { code: 2, stderr: 'need --cluster' });
});
