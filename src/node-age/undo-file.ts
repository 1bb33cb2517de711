import { link, mkdir, rename, stat } from 'node:fs/promises';
import { join, parse, resolve, sep } from 'node:path';
import { InputError } from '../common/errors.ts';
import { causeOf } from '../common/read-text.ts';
import { type Ages, formatAges } from './ages.ts';
import { withDraft } from './durable-file.ts';
import { currentTime, formatTime } from './time.ts';

const HEADING = '# The times that paasgate node-age overwrote. To undo: paasgate node-age restore -f THIS_FILE\n';

/** The ages file that undoes one run. At any moment it is whole or absent, and it never replaces another run's. */
export class UndoFile {
  /** The file's path, which the first save picks. */
  path: string | undefined;
  private readonly ages: Ages = new Map();

  private constructor(
    private readonly folder: string,
    private readonly fileName: string | undefined,
  ) {}

  /** `choice` is a file or a folder, and the current folder if it is empty. Fails now if no file can be made there. */
  static async prepare(choice: string): Promise<UndoFile> {
    const isFolder = choice.endsWith(sep) || (await stat(resolve(choice)).catch(() => undefined))?.isDirectory();
    const { dir, base } = parse(resolve(choice));
    const file = isFolder ? new UndoFile(resolve(choice), undefined) : new UndoFile(dir, base);
    await file.withDraft(() => Promise.resolve());
    return file;
  }

  /** Adds these times, and returns the path once they are on disk. */
  async save(ages: Ages): Promise<string> {
    for (const [name, time] of ages) this.ages.set(name, time);
    return this.withDraft(async (draft) => {
      if (this.path) await rename(draft, this.path);
      this.path ??= await this.linkToFreeName(draft);
      return this.path;
    });
  }

  private async withDraft<Result>(publish: (draft: string) => Promise<Result>): Promise<Result> {
    try {
      await wasFree(mkdir(this.folder));
      return await withDraft(this.folder, HEADING + formatAges(this.ages), publish);
    } catch (error) {
      throw new InputError(`cannot write the undo file in ${this.folder}: ${causeOf(error)}; pass another --undo-file`);
    }
  }

  /** Publishes by a hard link, which unlike a rename never replaces a file. */
  private async linkToFreeName(draft: string): Promise<string> {
    const { name, ext } = parse(this.fileName ?? 'node-age-undo.yaml');
    const stamped = `${name}-${formatTime(currentTime()).replace(/[-:]/g, '')}`;
    for (let attempt = this.fileName ? 0 : 1; ; attempt++) {
      const path = join(this.folder, ([name, stamped][attempt] ?? `${stamped}_${attempt}`) + ext);
      if (await wasFree(link(draft, path))) return path;
    }
  }
}

/** False if `creation` fails because the name is taken. A check beforehand would race with another run. */
async function wasFree(creation: Promise<void>): Promise<boolean> {
  try {
    await creation;
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}
