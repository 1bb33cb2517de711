// YAML that has lost its indentation still parses: a key is left empty, and its fields land beside it.
import { type FieldPath, quote } from '../../common/text.ts';
import { isMap } from '../../common/untyped.ts';
import { ShapeError } from '../../common/validate.ts';

/** The fields of an object that has a spec, and those of metadata. */
const TOP_FIELDS = ['apiVersion', 'kind', 'metadata', 'spec', 'status'];
const METADATA_FIELDS = [
  ...['name', 'generateName', 'namespace', 'labels', 'annotations', 'ownerReferences', 'finalizers', 'managedFields'],
  ...['uid', 'resourceVersion', 'generation', 'selfLink', 'creationTimestamp', 'deletionTimestamp'],
  'deletionGracePeriodSeconds',
];

/** An empty spec, or empty labels, would pass every schema. */
export function checkIndentation(written: Record<string, unknown>): void {
  if ('spec' in written) checkFields(written, TOP_FIELDS, []);
  if (isMap(written.metadata)) checkFields(written.metadata, METADATA_FIELDS, ['metadata']);
}

function checkFields(map: Record<string, unknown>, known: readonly string[], at: FieldPath): void {
  const keys = Object.keys(map);
  for (const [index, key] of keys.entries()) {
    const next = keys[index + 1];
    if (map[key] === null && known.includes(key) && next && !known.includes(next)) throw emptyKey(map, key, at);
  }
}

/** The schemas see an object without its empty keys, so they call such a key missing. */
export function blameEmptyKey(error: ShapeError, written: unknown): ShapeError {
  const path = error.missingKey === undefined ? error.path : [...error.path, error.missingKey];
  let value = written;
  for (const [depth, step] of path.entries()) {
    const inner = (value as Record<string, unknown> | undefined)?.[step];
    if (inner === null && isMap(value)) return emptyKey(value, String(step), path.slice(0, depth));
    value = inner;
  }
  return error;
}

function emptyKey(map: Record<string, unknown>, key: string, at: FieldPath): ShapeError {
  const keys = Object.keys(map);
  const next = keys[keys.indexOf(key) + 1];
  const hint =
    next === undefined || TOP_FIELDS.includes(next) ? '' : `. If ${quote(next)} below it belongs inside, indent that`;
  return new ShapeError([...at, key], `is empty${hint}`);
}
