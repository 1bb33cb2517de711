import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { causeOf } from '../../common/read-text.ts';
import { KUSTOMIZATION_NAMES } from './kustomization.ts';
import type { Unreadable } from './read.ts';

const MANIFEST = /\.(ya?ml|json)$/i;

interface Found {
  /** By real path, the path as the user knows it. */
  files: Map<string, string>;
  /** Folders of Helm templates, which are no YAML until they are rendered. */
  templates: string[];
  unreadable: Unreadable[];
}

/** `root` is the argument of -f through which the path was found. */
export type Excluder = (path: string, root: string) => boolean;

/** The files that `paths` name, each once. A folder stands for the YAML and JSON files in and below it. */
export function findFiles(paths: readonly string[], isExcluded?: Excluder): Found {
  const found: Found = { files: new Map(paths.includes('-') ? [['-', '-']] : []), templates: [], unreadable: [] };
  const seen = new Set<string>();

  function visit(path: string, root: string): void {
    if (isExcluded?.(path, root)) return;
    const isNamed = path === root;
    const isWanted = isNamed || MANIFEST.test(path) || KUSTOMIZATION_NAMES.includes(basename(path));
    try {
      const stats = statSync(path);
      // A pipe, as from `-f <(helm template)`, has no real path.
      if (!stats.isFile() && !stats.isDirectory()) {
        if (isNamed) found.files.set(path, path);
        return;
      }
      if (stats.isFile() && !isWanted) return;
      const real = realpathSync.native(path);
      if (seen.has(real)) return;
      seen.add(real);
      if (stats.isFile()) found.files.set(real, path);
      else visitFolder(path, root);
    } catch (error) {
      const isStrayLink = !isWanted && (error as NodeJS.ErrnoException).code === 'ENOENT';
      if (!isStrayLink) found.unreadable.push({ file: path, message: `cannot read it: ${causeOf(error)}` });
    }
  }

  function visitFolder(folder: string, root: string): void {
    if (basename(folder) === 'templates' && existsSync(join(folder, '../Chart.yaml'))) {
      found.templates.push(folder);
      return;
    }
    for (const name of readdirSync(folder).sort()) {
      if (!name.startsWith('.') && name !== 'node_modules') visit(join(folder, name), root);
    }
  }

  for (const path of paths) if (path !== '-') visit(path, path);
  return found;
}
