import { text as textOf } from 'node:stream/consumers';
import { YAMLException } from 'js-yaml';
import { messageOf } from '../../common/errors.ts';
import { causeOf, readText, textChunksOf } from '../../common/read-text.ts';
import type { FieldPath } from '../../common/text.ts';
import { isMap } from '../../common/untyped.ts';
import { yamlFault } from '../../common/yaml-fault.ts';
import { type Document, documentsOf } from './document.ts';
import { Expander, LimitError } from './expand.ts';

export const MAX_FILE_MIB = 64;
export const STDIN = '<stdin>';
export const TEMPLATE_HINT = '. If this is a template, render it first, or leave it out with --exclude';

/** An object with a `kind`, and where it is written. */
export interface Manifest {
  object: Record<string, unknown> & { kind: string };
  document: Document;
  /** The object's place in the document, if that is a List. */
  at: FieldPath;
}

export interface Unreadable {
  file: string;
  line?: number;
  message: string;
}

/** The objects of a file, or of standard input for "-". A document that cannot be read does not stop the others. */
export async function readManifests(path: string): Promise<Iterable<Manifest | Unreadable>> {
  const file = path === '-' ? STDIN : path;
  try {
    return manifestsIn(file, await textOf(textChunksOf(path, MAX_FILE_MIB)));
  } catch (error) {
    return [{ file, message: `cannot read it: ${causeOf(error)}` }];
  }
}

/** The documents of a file, or none if it has a fault. `readManifests` is what reports faults. */
export async function readValues(path: string): Promise<unknown[]> {
  return valuesIn(await readText(path, MAX_FILE_MIB).catch(() => ''));
}

export function valuesIn(text: string): unknown[] {
  const expander = new Expander(text);
  try {
    return [...documentsOf('', text)].map((document) => expander.expand(document.parse())).filter(Boolean);
  } catch {
    return [];
  }
}

export function* manifestsIn(file: string, text: string, hasLines = true): Generator<Manifest | Unreadable> {
  const expander = new Expander(text);
  for (const document of documentsOf(file, text, hasLines)) {
    try {
      yield* unpack(expander.expand(document.parse()), document, []);
    } catch (error) {
      yield explain(error, document);
      if (error instanceof LimitError) return;
    }
  }
}

/** A document without a `kind`, such as a chart's values, is passed over. */
function unpack(value: unknown, document: Document, at: FieldPath): Manifest[] {
  if (Array.isArray(value) && value.some((item) => isMap(item) && item.kind && item.apiVersion && item.metadata)) {
    throw new Error('kubectl reads no bare list of objects; put them under "items" in a "kind: List"');
  }
  if (!isMap(value)) return [];
  if (typeof value.kind !== 'string') {
    if (value.apiVersion && value.metadata !== undefined)
      throw new Error('it has an apiVersion and metadata, but no kind');
    return [];
  }
  const { apiVersion, kind, items } = value;
  if (!kind.endsWith('List') || !Array.isArray(items)) return [{ object: value as Manifest['object'], document, at }];
  // The API server leaves the type out of the items of a PodList.
  const type = { apiVersion, kind: kind.slice(0, -'List'.length) };
  return items.flatMap((item, index) => unpack({ ...type, ...(item as object) }, document, [...at, 'items', index]));
}

function explain(error: unknown, document: Document): Unreadable {
  const { file, firstLine, text } = document;
  const hint = document.isTemplate ? TEMPLATE_HINT : '';
  if (!(error instanceof YAMLException)) return { file, line: document.line, message: messageOf(error) + hint };
  const { line, reason } = yamlFault(error, text);
  const message = `${reason} (the fault in the YAML is on this line or just above)${hint}`;
  return { file, line: firstLine && firstLine + line - 1, message };
}
