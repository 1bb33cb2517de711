// Writes that a kill or a power cut cannot leave half done: a draft is flushed to disk, and only then gets its name.
import { randomUUID } from 'node:crypto';
import { open, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** Writes `text` to a draft in `folder`. `publish` renames or links the draft, and what is left of it is removed. */
export async function withDraft<Result>(
  folder: string,
  text: string,
  publish: (draft: string) => Promise<Result>,
): Promise<Result> {
  const draft = join(folder, `.paasgate-${randomUUID()}.tmp`);
  try {
    await flush(draft, 'wx', text);
    const result = await publish(draft);
    await flush(folder, 'r');
    return result;
  } finally {
    await rm(draft).catch(() => undefined);
  }
}

async function flush(path: string, flags: string, text?: string): Promise<void> {
  const handle = await open(path, flags);
  try {
    if (text !== undefined) await handle.writeFile(text);
    await handle.sync();
  } finally {
    await handle.close();
  }
}
