import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { UndoFile } from '../../src/node-age/undo-file.ts';
import { tempDir } from '../support/processes.ts';
import { OLD, seconds } from './support.ts';
import { parse } from '../support/yaml.ts';

for (const choice of ['undo.yaml', 'folder/']) {
  t.test(`runs that share ${choice} at one moment each keep their own file`, async (t) => {
    const dir = tempDir();
    const names = ['a', 'b', 'c', 'd'];
    const paths = await Promise.all(
      names.map(async (name) => {
        const file = await UndoFile.prepare(join(dir, choice));
        await file.save(new Map([[name, seconds(OLD)]]));
        return file.save(new Map([['later', seconds(OLD)]]));
      }),
    );
    t.same(
      paths.map((path) => parse(readFileSync(path, 'utf8'))),
      names.map((name) => ({ [name]: OLD, later: OLD })),
    );
    t.equal(readdirSync(join(paths[0], '..')).length, names.length, 'no draft is left');
  });
}
