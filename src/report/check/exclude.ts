import { basename, normalize, relative, resolve, sep } from 'node:path';
import { Minimatch } from 'minimatch';
import type { Excluder } from '../files/find.ts';

const OPTIONS = { dot: true, nonegate: true, nocomment: true };

/** A glob without a slash matches a name at any depth. Any other counts from the current folder, or from the root. */
export function excluder(globs: readonly string[]): Excluder {
  const patterns = globs.map((glob) => {
    const stem = glob.replace(/\/$/, '');
    const path = stem.includes('/') ? normalize(stem).replace(/\/\*\*$/, '') : `**/${stem}`;
    return new Minimatch(`${path}{,/**}`, OPTIONS);
  });
  return (path, root) => {
    const [fromHere, fromRoot] = [relative('', path), relative(root, path)];
    // Only an absolute glob may match the folders above the current one.
    const formsFor = ({ pattern }: Minimatch): string[] =>
      pattern.startsWith(sep) ? [resolve(path)] : [fromHere, fromRoot || basename(path)];
    return patterns.some((pattern) => formsFor(pattern).some((form) => pattern.match(form)));
  };
}
