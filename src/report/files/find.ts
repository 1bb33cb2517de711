import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { causeOf } from '../../common/read-text.ts';

const MANIFEST = /\.(ya?ml|json)$/i;

export interface Found {
  files: string[];
  /** Folders of Helm templates, which are no YAML until they are rendered. */
  templates: string[];
  unreadable: { file: string; message: string }[];
}

/** The files that `paths` name, each once. A folder stands for the YAML and JSON files in and below it. */
export function findFiles(paths: readonly string[]): Found {
  const found: Found = { files: paths.includes('-') ? ['-'] : [], templates: [], unreadable: [] };
  const seen = new Set<string>();

  function visit(path: string, isNamed: boolean): void {
    const isWanted = isNamed || MANIFEST.test(path);
    try {
      const stats = statSync(path);
      // A pipe, as from `-f <(helm template)`, has no real path.
      if (!stats.isFile() && !stats.isDirectory()) {
        if (isNamed) found.files.push(path);
        return;
      }
      if (stats.isFile() && !isWanted) return;
      const real = realpathSync.native(path);
      if (seen.has(real)) return;
      seen.add(real);
      if (stats.isFile()) found.files.push(path);
      else visitFolder(path);
    } catch (error) {
      const isStrayLink = !isWanted && (error as NodeJS.ErrnoException).code === 'ENOENT';
      if (!isStrayLink) found.unreadable.push({ file: path, message: `cannot read it: ${causeOf(error)}` });
    }
  }

  function visitFolder(folder: string): void {
    const names = readdirSync(folder).sort();
    for (const name of names) {
      if (name === 'templates' && names.includes('Chart.yaml')) found.templates.push(join(folder, name));
      else if (!name.startsWith('.') && name !== 'node_modules') visit(join(folder, name), false);
    }
  }

  for (const path of paths) if (path !== '-') visit(path, true);
  return found;
}
