import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { InputError } from '../../src/common/errors.ts';
import { readSettings } from '../../src/cli/settings-file.ts';
import { withDefaults } from '../../src/policy/settings.ts';
import { tempDir } from '../support/processes.ts';
import { parse } from '../support/yaml.ts';

const file = join(tempDir(), 'settings.yaml');
function read(content: string | Buffer) {
  writeFileSync(file, content);
  return readSettings(file);
}

t.test('what is not set has its default', async (t) => {
  for (const content of ['', '# nothing yet\n', '---\n', '{}', 'paas:\n  # mode: warn\nfsGroup:\n  default:\n']) {
    t.strictSame(await read(content), withDefaults(), JSON.stringify(content));
  }
  t.match(withDefaults(), { paas: { mode: 'enforce' }, fsGroup: { mode: 'enforce', default: 65532 } });
});

t.test('every setting is read, however the file was saved', async (t) => {
  const expected = {
    paas: { mode: 'off', exempt: { users: ['velero'], groups: [] }, maxNamespaces: 7 },
    namespaces: {
      labels: { 'pod-security.kubernetes.io/enforce': 'restricted', 'pod-security.kubernetes.io/warn': 'restricted' },
      annotations: { a: 'b' },
      limitRange: { limits: [{ type: 'Pod', max: { cpu: 2 } }] },
      networkPolicies: { closed: { podSelector: {} } },
    },
    fsGroup: {
      mode: 'warn',
      default: 0,
      addChangePolicy: false,
      skipDrivers: [],
      mountGroupDrivers: ['a'],
      nonRootImages: ['a/*'],
      registries: ['localhost:1'],
      mirrors: { 'localhost:1': 'localhost:2/a' },
    },
  };
  const text =
    'paas:\n  mode: off\n  exempt: {users: [velero]}\n  maxNamespaces: 7\nnamespaces:\n  labels: {pod-security.kubernetes.io/enforce: restricted}\n  annotations: {a: b}\n  limitRange: {limits: [{type: Pod, max: {cpu: 2}}]}\n  networkPolicies: {closed: {podSelector: {}}}\nfsGroup:\n  mode: "warn"\n  default: 0\n  addChangePolicy: false\n  skipDrivers: []\n  mountGroupDrivers:\n  - a\n  nonRootImages: [a/*]\n  registries: [localhost:1]\n  mirrors:\n    localhost:1: localhost:2/a\n';
  for (const content of [
    text,
    `\uFEFF${text.replaceAll('\n', '\r\n')}`,
    `---\n${text}---\n`,
    JSON.stringify(expected),
  ]) {
    t.strictSame(await read(content), expected);
  }
});

t.test('scalars and aliases are read as YAML 1.2, like an independent parser does', async (t) => {
  for (const text of [
    ...['0x10', '0o17', '010', '+5', '1e3', '2.0', '!!int "7"'].map((group) => `fsGroup: {default: ${group}}`),
    'fsGroup: {addChangePolicy: False}',
    'paas: {exempt: {users: &all [no, on, y, 2026-01-01, 12:30, 1_000, =], groups: *all}}',
    'paas:\n  exempt:\n    users:\n    - system:serviceaccount:a:b\n    - >-\n      folded\n...\n',
  ]) {
    t.strictSame(await read(text), withDefaults(parse(text)), text);
  }
});

t.test('a mistake is named', async (t) => {
  for (const [content, cause] of [
    ['fsgroup: {mode: warn}', 'the top level has the unknown key "fsgroup"'],
    ['fsgroup:', 'the top level has the unknown key "fsgroup"'],
    ['paas: {exempt: {user: [a]}}', 'paas.exempt has the unknown key "user"'],
    ['paas: {mode: audit}', 'paas.mode must be one of: enforce, warn, off'],
    ['fsGroup: {default: -1}', 'fsGroup.default must be >= 0'],
    ['fsGroup: {skipDrivers: [a, 1]}', 'fsGroup.skipDrivers[1] must be string'],
    ['fsGroup: {registries: ["https://localhost"]}', 'fsGroup.registries[0] must match'],
    ['paas: {}\npaas: {}', 'duplicated mapping key at line 2'],
    ['paas: &loop {exempt: *loop}', 'paas.exempt has the unknown key "exempt"'],
    ['paas: {}\n---\nfsGroup: {}', 'it holds 2 YAML documents'],
    [Buffer.from('\uFEFFpaas: {}', 'utf16le'), 'save it as UTF-8'],
    ['#'.repeat(2 ** 20 + 1), 'larger than the limit of 1 MiB'],
  ]) {
    const error = await read(content).catch((error) => error);
    t.ok(error instanceof InputError);
    t.match(error.message, cause);
    t.match(error.message, file);
  }
});
