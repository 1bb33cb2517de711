import t from 'tap';
import { manifestsIn } from '../../../src/report/files/read.ts';
import { run, tool } from '../../support/processes.ts';

const HEAD = 'apiVersion: v1\nkind: X\n';
const read = (text: string) => [...manifestsIn('f', text)];
const kubectl = (input: string) =>
  run(tool('kubectl'), ['patch', '--local', '-f-', '--type=merge', '-p={}', '-o=jsonpath={@}{"\\n"}'], { input });

t.test('reads what the real kubectl reads', async (t) => {
  const scalars = `no No NO nO y Y n on OFF 0400 0o400 0x1F 0X1f 0b11 1_000 089 08.5 1e3 12e03 1.0 .5 1. +1 -0 -0x1 -010
    1:30 2020-01-01 2020-01-01T00:00:00Z ~ Null _1 1_ 1e999 = << -.5 ._5 .5_5 "no" '0400' 1.2.3`.split(/\s+/);
  const documents = [
    `v:\n${scalars.map((scalar) => `- ${scalar}\n`).join('')}`,
    'v: {no: 1, 010: 2, 1.5: 3, y: 4, __proto__: 5}\nempty:\n',
    'a: 1\na: 2\n',
    "b: &b {x: 1, z: 1}\nc: {x: 2, <<: *b, z: 2}\nd: {<<: [{x: 1}, {x: 2}]}\ne: {'<<': {x: 1}}\nf:\n  <<: *b\n  <<: {w: 1}\n",
    "a: !foo bar\nb: !!binary aGk=\nc: !!str 1\nd: !!int '3'\ne: !x {a: 1}\nf: !foo 12\n",
    'a: [\n1,\n2\n]\nb: "x\nz"\nc:\t1\nd: |\n  ---\n  text\n',
  ];
  const json = JSON.stringify({ apiVersion: 'v1', kind: 'X', text: '"} {\\' }, null, '\t');
  const inputs = {
    YAML: `---\n# nothing\n---\n${documents.map((document) => HEAD + document).join('--- # next\n')}---\n`,
    'CRLF and BOMs': `\uFEFF${HEAD}a: |\n  b\n---\n\uFEFF${HEAD}`.replaceAll('\n', '\r\n'),
    'a JSON stream': `${json}\n${json}${json}`,
    Lists: `apiVersion: v1\nkind: XList\nitems: [{a: 1}]\n---\napiVersion: v1\nkind: List\nitems: [${JSON.stringify(JSON.parse(json))}]`,
  };
  for (const [name, input] of Object.entries(inputs)) {
    const { stdout, stderr } = await kubectl(input);
    t.equal(stderr, '');
    const expected = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    t.strictSame(
      read(input).map((item) => item.object ?? item),
      expected,
      name,
    );
  }
});

t.test('names the line of what it cannot read, and goes on', async (t) => {
  const faults: [string, number, RegExp][] = [
    ['a: 1\n b: 2\n', 7, /indentation/],
    ['a:\u00a01\nb: 2\n', 6, /non-breaking space/],
    ['a: 1\n```\n', 7, /Markdown fence/],
    ['a: *other\n', 6, /alias/],
    ['a: {{ .Values.x }}\n', 4, /render it first/],
    ['a: &a [*a]\n', 4, /limit of 100 levels/],
    [`a: ${'['.repeat(100_000)}\n`, 6, /maxDepth \(100\)/],
    ['<<: 1\n', 4, /must be followed by a map/],
    ['...\nb: 1\n', 4, /single document/],
  ];
  for (const [text, line, message] of faults) {
    const [first, fault, last] = read(`${HEAD}---\n${HEAD}${text}---\n${HEAD}`);
    t.match(fault, { line, message });
    t.ok(first.object && last.object);
  }
  t.match(read('[{"apiVersion":"v1","kind":"Pod","metadata":{}}]'), [{ message: /kind: List/ }]);
});

t.test('refuses an alias bomb once for the whole file', async (t) => {
  const levels = Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}, *a${i}]\n`);
  const items = read(`${HEAD}a0: &a0 x\n${levels.join('')}---\n`.repeat(100));
  t.strictSame(items, [
    { file: 'f', line: 1, message: 'its aliases expand past the limit of 1000000 values for one file' },
  ]);
});

t.test('finds the line of a field', async (t) => {
  const text = [
    '---',
    '# note',
    'kind: X',
    'value: list',
    'list:',
    '  # note',
    '  - a',
    '',
    '  - b: &b',
    '      c: 1',
    'd: *b',
    'e: [1,',
    '  2]',
  ];
  for (const end of ['\n', '\r\n']) {
    const [{ document }] = read(text.join(end));
    const paths = [
      [],
      ['list'],
      ['list', 0],
      ['list', 1, 'b', 'c'],
      ['list', 1, 'absent'],
      ['d', 'c'],
      ['e', 1],
      ['absent'],
    ];
    t.strictSame(
      paths.map((path) => document.lineOf(path)),
      [3, 5, 7, 10, 9, 10, 13, 3],
    );
  }
  const [, second] = read(JSON.stringify({ kind: 'List', items: [{ kind: 'X' }, { kind: 'X', a: 1 }] }, null, 2));
  t.strictSame([second.document.lineOf(second.at), second.document.lineOf([...second.at, 'a'])], [7, 9]);
});
