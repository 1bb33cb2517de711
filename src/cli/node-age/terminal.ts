import { createInterface } from 'node:readline';
import type { Progress } from '../../node-age/restore.ts';

const REDRAW_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

/** Only "y" or "yes" agrees; Ctrl-C and Ctrl-D decline. */
export async function confirm(question: string): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, output: process.stderr, prompt: `${question} [y/N] ` });
  try {
    lines.prompt();
    for await (const answer of lines) return /^y(es)?$/i.test(answer.trim());
    return false;
  } finally {
    lines.close();
  }
}

/** Shows a counter during `work`, if standard error is a terminal. */
export async function withProgress<Result>(
  label: string,
  work: (progress?: Progress) => Promise<Result>,
): Promise<Result> {
  if (!process.stderr.isTTY) return work();
  let drawnAt = -Infinity;
  try {
    return await work((done, total) => {
      if (performance.now() - drawnAt < REDRAW_MS) return;
      drawnAt = performance.now();
      process.stderr.write(`${CLEAR_LINE}${label} ${done}/${total}`);
    });
  } finally {
    process.stderr.write(CLEAR_LINE);
  }
}
