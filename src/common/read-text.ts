import { createReadStream, readFileSync, statSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { getSystemErrorMap } from 'node:util';
import { InputError, messageOf } from './errors.ts';

const MIB = 2 ** 20;

/** Reads a UTF-8 file, or standard input for "-". It stops reading at the limit. */
export async function readText(path: string, limitMiB: number): Promise<string> {
  try {
    return await text(textChunksOf(path, limitMiB));
  } catch (error) {
    throw new InputError(`cannot read ${path === '-' ? 'standard input' : path}: ${causeOf(error)}`);
  }
}

/** The bytes of a text file, or of standard input for "-", for a reader that need not hold them all. */
export async function* textChunksOf(path: string, limitMiB = Infinity): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of chunksOf(path)) {
    checkSize((size += chunk.length), limitMiB);
    if (chunk.includes(0)) throw new Error('it is not UTF-8 text; save it as UTF-8');
    yield chunk;
  }
}

export function checkSize(size: number, limitMiB: number): void {
  if (size > limitMiB * MIB) throw new Error(`it is larger than the limit of ${limitMiB} MiB`);
}

/** A stream costs several times as much for a small file, which counts in a folder of thousands. */
function chunksOf(path: string): AsyncIterable<Buffer> | Buffer[] {
  if (path === '-') return process.stdin;
  const stats = statSync(path);
  return stats.isFile() && stats.size <= MIB ? [readFileSync(path)] : createReadStream(path);
}

/** "no such file or directory" in place of "ENOENT: no such file or directory, open 'x'". */
export function causeOf(error: unknown): string {
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
}
