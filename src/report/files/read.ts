import { YAMLException } from 'js-yaml';
import { messageOf } from '../../common/errors.ts';
import { readText } from '../../common/read-text.ts';
import type { FieldPath } from '../../common/text.ts';
import { isMap } from '../../common/untyped.ts';
import { type Document, documentsOf } from './document.ts';
import { Expander, LimitError } from './expand.ts';

const MAX_FILE_MIB = 64;
export const STDIN = '<stdin>';

/** Something with a `kind`, and where it is written. */
export interface Manifest {
  object: Record<string, unknown> & { kind: string };
  document: Document;
  /** Its place in the document, if that is a List. */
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
    return manifestsIn(file, await readText(path, MAX_FILE_MIB));
  } catch (error) {
    return [{ file, message: messageOf(error).replace(`cannot read ${path}:`, 'cannot read it:') }];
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

/** What has no `kind`, such as a chart's values, is no manifest. */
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
  const { reason: cause = messageOf(error), mark }: Partial<YAMLException> =
    error instanceof YAMLException ? error : {};
  const reason = cause.replace(
    /^end of the stream.*/,
    'this is no YAML; look for a stray character or a wrong indent on this line or just above',
  );
  const hint = text.includes('{{') ? '. If this is a template, render it first' : '';
  if (!mark) return { file, line: document.line, message: reason + hint };
  const lastLine = text.trimEnd().split('\n').length - 1;
  return { file, line: firstLine + Math.min(mark.line, lastLine), message: reason + hint };
}
