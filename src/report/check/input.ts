import { InputError } from '../../common/errors.ts';
import { ShapeError } from '../../common/validate.ts';
import { findFiles } from '../files/find.ts';
import { type Manifest, readManifests, type Unreadable } from '../files/read.ts';
import { type Entry, entryOf } from './entries.ts';

export interface Input {
  entries: Entry[];
  errors: Unreadable[];
  /** Folders of Helm templates that were left out. */
  templates: string[];
  /** How many objects are of a kind that paasgate does not know. */
  passedOver: number;
}

/** `namespace` stands in where a manifest has none. */
export async function readInput(paths: readonly string[], namespace: string | undefined): Promise<Input> {
  const { files, templates, unreadable } = findFiles(paths);
  const input: Input = { entries: [], errors: unreadable, templates, passedOver: 0 };
  for (const file of files) {
    for (const item of await readManifests(file)) {
      if ('object' in item) add(item, namespace, input);
      else input.errors.push(item);
    }
  }
  // A renderer that fails prints nothing, and that must not pass for a clean result.
  if (input.entries.length + input.errors.length + input.passedOver + templates.length === 0) {
    throw new InputError(`found no Kubernetes object in ${paths.join(', ').replace(/^-$/, 'standard input')}`);
  }
  return input;
}

function add(manifest: Manifest, namespace: string | undefined, input: Input): void {
  try {
    const entry = entryOf(manifest, namespace);
    if (entry) input.entries.push(entry);
    else input.passedOver++;
  } catch (error) {
    if (!(error instanceof ShapeError)) throw error;
    const { document, at } = manifest;
    const hint =
      error.wantedType === 'string' ? '. YAML reads words such as no, on and 1000 as text only in quotes' : '';
    input.errors.push({
      file: document.file,
      line: document.lineOf([...at, ...error.path]),
      message: error.message + hint,
    });
  }
}
