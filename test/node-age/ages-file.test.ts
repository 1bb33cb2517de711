import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { InputError } from '../../src/common/errors.ts';
import { readAgesFiles } from '../../src/node-age/ages-file.ts';
import { formatAges } from '../../src/node-age/ages.ts';
import { formatTime } from '../../src/node-age/time.ts';
import { mustRun, tempDir, tool } from '../support/processes.ts';
import { OLD, OLDER, seconds } from './support.ts';
import { stringify } from '../support/yaml.ts';

const dir = tempDir();
async function read(...texts: (string | Buffer)[]) {
  const paths = texts.map((_, index) => join(dir, `${index}.yaml`));
  paths.forEach((path, index) => writeFileSync(path, texts[index]));
  const ages = await readAgesFiles(paths, seconds('2025-01-01'));
  return Object.fromEntries([...ages].map(([name, time]) => [name, formatTime(time)]));
}

const node = (name: string, creationTimestamp: string) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: {
    annotations: { name: 'decoy', note: 'a\n\nname: decoy\nstatus:\n' },
    creationTimestamp,
    managedFields: [{ name: 'decoy' }],
    name,
    ownerReferences: [{ kind: 'Machine', name: 'decoy' }],
  },
  spec: {},
  status: { conditions: [{ status: 'True', type: 'Ready' }] },
});
const nodes = [node('1234', OLD), node('b', OLDER)];
const list = { apiVersion: 'v1', items: nodes, kind: 'List' };
const kubectlYaml = (value: object) => stringify(value, { noArrayIndent: true });

t.test('files as people keep them', async (t) => {
  for (const [form, text] of Object.entries({
    unquoted: `1234: ${OLD}\nb: 2019-07-01\n`,
    quoted: `"1234": '${OLD}'\n'b': "${OLDER}"`,
    comments: `# before the re-image\n---\n\n1234: 1615585707 # rack 1\nb: 2019-07-01 00:00:00Z\n---\n`,
    'one time twice': `1234: &t ${OLD}\nb: ${OLDER}\n1234: 1615585707\n1234: *t\n`,
    'ages in JSON': JSON.stringify({ 1234: 1615585707, b: OLDER }, null, '\t'),
    'List in YAML': kubectlYaml(list),
    'List with indented dashes': stringify(list),
    'List with comments': `# Nodes\n${kubectlYaml(list).replaceAll('  status:\n', '  status:\n# a note\n')}`,
    'List in JSON': JSON.stringify(list, null, 4),
    'List on one line': JSON.stringify(list),
    NodeList: JSON.stringify({ kind: 'NodeList', items: nodes.map(({ metadata }) => ({ metadata })) }),
    'one List after another': nodes.map((item) => kubectlYaml({ ...list, items: [item] })).join('---\n'),
    'one Node after another': nodes.map(kubectlYaml).join('---\n'),
  })) {
    t.same(await read(text), { 1234: OLD, b: OLDER }, form);
    t.same(await read(`\ufeff${text.replaceAll('\n', '\r\n')}`), { 1234: OLD, b: OLDER }, `${form}, BOM and CRLF`);
  }
  t.same(await read(JSON.stringify(nodes[0], null, 4), `b: ${OLDER}`), { 1234: OLD, b: OLDER }, 'two files');
});

t.test('Lists far past the limit of an ages file', async (t) => {
  const status = { images: Array.from({ length: 20 }, () => ({ names: ['é'.repeat(500)] })) };
  const items = Array.from({ length: 300 }, (_, i) => ({ ...node(`n${i}`, OLD), status: structuredClone(status) }));
  const large = { ...list, items };
  for (const text of [kubectlYaml(large), JSON.stringify(large, null, 4), JSON.stringify(large)]) {
    t.same(await read(text), Object.fromEntries(items.map(({ metadata }) => [metadata.name, OLD])));
  }
});

t.test('names that look like something else stay names, for other YAML readers too', async (t) => {
  const names = ['1234', '007', '1e3', '0x1f', '1.10', '2021-03-12', 'no', 'y', 'null', 'kind', 'items', 'constructor'];
  const expected = Object.fromEntries(names.map((name) => [name, OLD]));
  t.same(await read(names.map((name) => `${name}: ${OLD}\n`).join('')), expected);
  const saved = formatAges(new Map(names.map((name) => [name, seconds(OLD)])));
  t.same(await read(saved), expected);
  const document = `apiVersion: v1\nkind: Any\ndata:\n${saved.replace(/^/gm, '  ')}`;
  const toJson = ['patch', '--local', '-f', '-', '--type=merge', '-p', '{}', '-o', 'json'];
  t.same(JSON.parse(await mustRun(tool('kubectl'), toJson, { input: document })).data, expected, 'as YAML 1.1');
});

t.test('a faulty file is an error that names the cause', async (t) => {
  const cases: [string | Buffer, RegExp][] = [
    [`a: ${OLD}\na: ${OLDER}`, /line 2: a: two different times/],
    [`{"a": "${OLD}", "a": "${OLDER}"}`, /a: two different times/],
    [kubectlYaml({ ...list, items: [node('a', OLD), node('a', OLDER)] }), /a: two different times/],
    ['a: 2021-02-30', /line 1: a: "2021-02-30" is an impossible date/],
    ['a:', /line 1: a: "" is not a time/],
    [`../secrets/x: ${OLD}`, /not a Node name/],
    [`"a\\e[2J": ${OLD}`, /"a\\u001b\[2J" is not a Node name/],
    [`a: ${OLD}\nb: "2021`, /line 2: not valid YAML/],
    [JSON.stringify(list, null, 4).slice(0, -30), /not valid YAML or JSON/],
    [kubectlYaml(list).replace('kind: List\n', ''), /cut short/],
    [kubectlYaml({ ...nodes[0], kind: 'Pod' }), /"Pod", which is no Node/],
    ['kind: Node\nmetadata:\n  name: a\n  creationTimestamp: null\n', /"a" has no metadata.creationTimestamp/],
    ['NAME STATUS AGE\na Ready 5d\n', /expected lines like/],
    ['# nothing\n', /names no Node/],
    [Buffer.from(`a: ${OLD}`, 'utf16le'), /save it as UTF-8/],
    [`a: ${OLD}\n`.repeat(200_000), /limit of \d+ MiB/],
  ];
  for (const [text, message] of cases) {
    const error = await read(text).catch((error) => error);
    t.type(error, InputError);
    t.match(error.message, message);
  }
  await t.rejects(read(`a: ${OLD}`, `a: ${OLDER}`), /1.yaml: line 1: a: two different times/);
});
