// Writes that a kill or a power cut cannot leave half done: a draft is flushed to disk, and only then gets its name.
import { randomUUID } from 'node:crypto';
import { open, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Writes `text` to a draft in `folder`. `publish` renames or links the draft, and what is left of it is removed. */
export async function withDraft<Result>(
  folder: string,
  text: string,
  publish: (draft: string) => Promise<Result>,
): Promise<Result> {
  const draft = join(folder, `.paasgate-${randomUUID()}.tmp`);
  try {
    await writeFile(draft, text, { flag: 'wx', flush: true });
    const result = await publish(draft);
    // A new name is on disk only once its folder is.
    const handle = await open(folder);
    await handle.sync().finally(() => handle.close());
    return result;
  } finally {
    await rm(draft).catch(() => undefined);
  }
}
