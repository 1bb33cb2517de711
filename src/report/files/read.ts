import { text as textOf } from 'node:stream/consumers';
import { YAMLException } from 'js-yaml';
import { messageOf } from '../../common/errors.ts';
import { causeOf, textChunksOf } from '../../common/read-text.ts';
import type { FieldPath } from '../../common/text.ts';
import { isMap } from '../../common/untyped.ts';
import { type Document, documentsOf } from './document.ts';
import { Expander, LimitError } from './expand.ts';

const MAX_FILE_MIB = 64;
export const STDIN = '<stdin>';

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

export function* manifestsIn(file: string, text: string): Generator<Manifest | Unreadable> {
  const expander = new Expander(text);
  for (const document of documentsOf(file, text)) {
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
    if (value.apiVersion && value.metadata) throw new Error('it has an apiVersion and metadata, but no kind');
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
  const hint = text.includes('{{') ? '. If this is a template, render it first' : '';
  const { reason = messageOf(error), mark }: Partial<YAMLException> = error instanceof YAMLException ? error : {};
  if (!mark) return { file, line: document.line, message: reason + hint };
  const line = firstLine + Math.min(mark.line, text.trimEnd().split('\n').length - 1);
  return { file, line, message: `${reason} (the fault in the YAML is on this line or just above)${hint}` };
}
