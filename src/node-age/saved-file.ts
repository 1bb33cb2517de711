// The file that `save -f` keeps up to date.
import { chmod, realpath, rename, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../common/errors.ts';
import { causeOf, readText } from '../common/read-text.ts';
import { AGES_LIMIT_MIB, entriesOf, parseAges } from './ages-file.ts';
import { type Ages, type Format, FORMATS, formatAges } from './ages.ts';
import { withDraft } from './durable-file.ts';

export class SavedFile {
  private constructor(
    private readonly path: string,
    private readonly mode: number | undefined,
    private readonly text: string,
    readonly ages: Ages,
    private readonly now: number,
  ) {}

  /** A file that does not exist yet holds no ages. */
  static async open(path: string, now: number): Promise<SavedFile> {
    const stats = await stat(path).catch(() => undefined);
    if (!stats) return new SavedFile(path, undefined, '', new Map(), now);
    if (!stats.isFile()) throw new InputError(`cannot save to ${path}: it is not a regular file`);
    const text = await readText(path, AGES_LIMIT_MIB);
    return new SavedFile(await realpath(path), stats.mode, text, parseAges(text, path, now), now);
  }

  async write(ages: Ages, format: Format): Promise<void> {
    const text = format === 'yaml' ? this.editedTo(ages) : FORMATS[format](ages);
    if (text === this.text) return;
    try {
      await withDraft(dirname(this.path), text, async (draft) => {
        if (this.mode !== undefined) await chmod(draft, this.mode);
        await rename(draft, this.path);
      });
    } catch (error) {
      throw new InputError(`cannot save to ${this.path}: ${causeOf(error)}`);
    }
  }

  /** Changes only the lines that must change, so that the admin's comments and order stay. */
  private editedTo(ages: Ages): string {
    const isSame = (name: string): boolean => ages.get(name) === this.ages.get(name);
    const outdated = new Set(entriesOf(this.text).flatMap(({ name, line }) => (isSame(name) ? [] : [line])));
    const kept = this.text.split(/(?<=\n)/).filter((_, index) => !outdated.has(index + 1));
    const added = formatAges(new Map([...ages].filter(([name]) => !isSame(name))));
    const text = added ? kept.join('').replace(/[^\n]$/, '$&\n') + added : kept.join('');
    if (this.readsAs(text, ages)) return text;
    throw new InputError(
      `cannot add to ${this.path}, since it is not a line for each Node. ` +
        'Pass -o json or -o configmap to write it anew in that form, or name another file.',
    );
  }

  private readsAs(text: string, ages: Ages): boolean {
    try {
      return isDeepStrictEqual(parseAges(text, this.path, this.now), ages);
    } catch {
      return false;
    }
  }
}
