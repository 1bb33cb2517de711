import { InputError } from '../../common/errors.ts';
import { ShapeError } from '../../common/validate.ts';
import { findFiles } from '../files/find.ts';
import { realPath } from '../files/kustomization.ts';
import { type Manifest, readManifests, TEMPLATE_HINT, type Unreadable } from '../files/read.ts';
import type { ReportedFinding } from '../finding.ts';
import { type Entry, entryOf } from './entries.ts';
import { blameEmptyKey } from './indentation.ts';
import { Overlays } from './overlays.ts';
import { renderManifests } from './render.ts';
import { unrenderedChart, unrenderedObject, unrenderedOverlay, unrenderedPatch } from './unrendered.ts';

export interface Sources {
  /** Files, folders, or "-". */
  filename?: readonly string[];
  /** Folders to render. */
  kustomize?: readonly string[];
  exclude?: readonly string[];
  /** Stands in where a manifest has none. */
  namespace?: string;
}

export interface Input {
  entries: Entry[];
  errors: Unreadable[];
  unrendered: ReportedFinding[];
  /** How many objects are of a kind that paasgate does not know. */
  passedOver: number;
}

export async function readInput({ filename = [], kustomize = [], exclude = [], namespace }: Sources): Promise<Input> {
  const isExcluded = exclude.length > 0 ? (await import('./exclude.ts')).excluder(exclude) : undefined;
  const { files, templates, unreadable } = findFiles(filename, isExcluded);
  const input: Input = { entries: [], errors: unreadable, unrendered: templates.map(unrenderedChart), passedOver: 0 };
  const folders = new Map(kustomize.map((folder) => [realPath(folder), folder]));
  const overlays = await Overlays.around(new Set(files.keys()), new Set(folders.keys()));
  const objectFiles = [...files].filter(([real]) => overlays.holdsObjects(real));
  for (const [real, path] of objectFiles) {
    for (const item of overlays.asApplied(real, await readManifests(path))) {
      if ('object' in item && overlays.isStrayPatch(real, item)) input.unrendered.push(unrenderedPatch(item));
      else add(item, namespace, input);
    }
  }
  for (const folder of folders.values()) {
    for (const item of await renderManifests(folder)) add(item, namespace, input);
  }
  for (const { file, isComponent } of overlays.toRender) {
    input.unrendered.push(unrenderedOverlay(files.get(realPath(file)) ?? file, isComponent));
  }

  // A renderer that fails prints nothing, and that must not pass for a clean result.
  if (isEmpty(input) && objectFiles.length === files.size) throw nothingIn([...filename, ...kustomize], exclude);
  return input;
}

function nothingIn(paths: readonly string[], exclude: readonly string[]): InputError {
  const where = paths.join(', ').replace(/^-$/, 'standard input');
  return new InputError(`found no Kubernetes object in ${where}${exclude.length > 0 ? ' outside --exclude' : ''}`);
}

function isEmpty({ entries, errors, unrendered, passedOver }: Input): boolean {
  return entries.length + errors.length + unrendered.length + passedOver === 0;
}

function add(item: Manifest | Unreadable, namespace: string | undefined, input: Input): void {
  if (!('object' in item)) return void input.errors.push(item);
  try {
    const entry = entryOf(item, namespace);
    const unrendered = entry ? undefined : unrenderedObject(item);
    if (entry) input.entries.push(entry);
    else if (unrendered) input.unrendered.push(unrendered);
    else input.passedOver++;
  } catch (error) {
    if (!(error instanceof ShapeError)) throw error;
    input.errors.push(explain(blameEmptyKey(error, item.object), item));
  }
}

function explain({ path, message, wantedType }: ShapeError, { document, at }: Manifest): Unreadable {
  const typeHint = wantedType === 'string' ? '. YAML reads words such as no, on and 1000 as text only in quotes' : '';
  const hint = typeHint || (document.isTemplate ? TEMPLATE_HINT : '');
  return { file: document.file, line: document.lineOf([...at, ...path]), message: message + hint };
}
