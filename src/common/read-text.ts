import { createReadStream, readFileSync, statSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { getSystemErrorMap } from 'node:util';
import { InputError, messageOf } from './errors.ts';

const MIB = 2 ** 20;

/** Reads a UTF-8 file, or standard input for "-". It stops reading at the limit. */
export async function readText(path: string, limitMiB: number): Promise<string> {
  try {
    return await text(limited(chunksOf(path, limitMiB), limitMiB));
  } catch (error) {
    throw new InputError(`cannot read ${path === '-' ? 'standard input' : path}: ${causeOf(error)}`);
  }
}

type Chunks = AsyncIterable<Buffer> | Buffer[];

/** A stream costs several times as much for a small file, which counts in a folder of thousands. */
function chunksOf(path: string, limitMiB: number): Chunks {
  if (path === '-') return process.stdin;
  const stats = statSync(path);
  return stats.isFile() && stats.size <= limitMiB * MIB ? [readFileSync(path)] : createReadStream(path);
}

async function* limited(chunks: Chunks, limitMiB: number): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > limitMiB * MIB) throw new Error(`it is larger than the limit of ${limitMiB} MiB`);
    if (chunk.includes(0)) throw new Error('it is not UTF-8 text; save it as UTF-8');
    yield chunk;
  }
}

/** "no such file or directory" in place of "ENOENT: no such file or directory, open 'x'". */
export function causeOf(error: unknown): string {
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
}
