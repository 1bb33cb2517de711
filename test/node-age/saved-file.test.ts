import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { type Format, FORMATS, oldestOf } from '../../src/node-age/ages.ts';
import { SavedFile } from '../../src/node-age/saved-file.ts';
import { tempDir } from '../support/processes.ts';
import { OLD, OLDER, seconds } from './support.ts';

const NEW = '2024-01-01T00:00:00Z';
const agesOf = (times: object) => new Map(Object.entries(times).map(([name, time]) => [name, seconds(time)]));

function fileWith(text: string) {
  const path = join(tempDir(), 'ages.yaml');
  writeFileSync(path, text);
  return path;
}

async function save(path: string, current: object, format: Format = 'yaml') {
  const file = await SavedFile.open(path, seconds('2025-01-01'));
  await file.write(oldestOf(file.ages, agesOf(current)), format);
  return readFileSync(path, 'utf8');
}

t.test("keeps the oldest time of each name, and the admin's own lines", async (t) => {
  const path = fileWith(`# rack 1\na: 2021-03-12 # by hand\nb: ${OLD}\ngone: 1615585707`);
  t.equal(
    await save(path, { a: NEW, b: OLDER, c: NEW }),
    `# rack 1\na: 2021-03-12 # by hand\ngone: 1615585707\nb: "${OLDER}"\nc: "${NEW}"\n`,
  );
  t.equal(await save(fileWith(''), { a: NEW }), `a: "${NEW}"\n`, 'an empty file');
});

t.test('each form is read back, and none is turned into another unasked', async (t) => {
  for (const format of ['json', 'configmap'] as const) {
    const path = join(tempDir(), 'ages');
    const first = await save(path, { a: OLD }, format);
    await t.rejects(save(path, { a: NEW, b: NEW }), /Pass -o json or -o configmap/);
    t.equal(readFileSync(path, 'utf8'), first);
    t.equal(await save(path, { a: NEW, b: NEW }, format), FORMATS[format](agesOf({ a: OLD, b: NEW })));
  }
});

t.test('a file that is something else is not written over', async (t) => {
  for (const text of ['a: [', 'apiVersion: v1\nkind: Pod\n', 'some notes', 'kind: ConfigMap\ndata: {other: x}\n']) {
    for (const format of ['yaml', 'json'] as const) {
      const path = fileWith(text);
      await t.rejects(save(path, { a: NEW }, format), /ages.yaml: /, text);
      t.equal(readFileSync(path, 'utf8'), text);
    }
  }
  await t.rejects(save(tempDir(), { a: NEW }), /not a regular file/);
  await t.rejects(save(join(tempDir(), 'absent/ages.yaml'), { a: NEW }), /cannot save to .*no such file/);
});

t.test('a link stays a link, and the mode stays', async (t) => {
  const path = fileWith(`a: ${OLD}\n`);
  chmodSync(path, 0o640);
  symlinkSync(path, `${path}.link`);
  t.match(await save(`${path}.link`, { b: NEW }), /^a: .*\nb: /);
  t.same([lstatSync(`${path}.link`).isSymbolicLink(), statSync(path).mode & 0o777], [true, 0o640]);
  t.equal(readdirSync(join(path, '..')).length, 2, 'no draft is left');
});
