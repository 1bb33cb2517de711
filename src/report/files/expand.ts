// Turns parsed YAML, in which aliases share nodes, into the plain JSON that kubectl would send.
import { isMap } from '../../common/untyped.ts';
import { MERGE_KEY } from './scalars.ts';

export const MAX_DEPTH = 100;
const MAX_ALIASED_VALUES = 1_000_000;

export class LimitError extends Error {}

/** Expands aliases. All documents of a file share one Expander, so many small alias bombs share one limit. */
export class Expander {
  private valuesLeft: number;

  /** Without aliases, a text has fewer values than characters. */
  constructor(text: string) {
    this.valuesLeft = text.length + MAX_ALIASED_VALUES;
  }

  expand(value: unknown, depth = 0): unknown {
    if (--this.valuesLeft < 0) {
      throw new LimitError(`its aliases expand past the limit of ${MAX_ALIASED_VALUES} values for one file`);
    }
    if (depth > MAX_DEPTH) throw new Error(`its aliases nest past the limit of ${MAX_DEPTH} levels`);
    if (Array.isArray(value)) return value.map((item) => this.expand(item, depth + 1));
    if (!isMap(value)) return typeof value === 'string' && value.startsWith(MERGE_KEY) ? '<<' : value;
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, inner]) => {
        // js-yaml turns a key that is a map into this text, and `{{ .Values.x }}` parses as such a key.
        if (key === '[object Object]') throw new Error('a key must not be a map');
        const expanded = this.expand(inner, depth + 1);
        return key.startsWith(MERGE_KEY) ? merged(expanded) : [[key, expanded]];
      }),
    );
  }
}

/** A merge overrides the keys before it, and of several maps the first wins. */
function merged(sources: unknown): [string, unknown][] {
  const maps = [sources].flat();
  if (!maps.every(isMap)) throw new Error('"<<" must be followed by a map, or a list of maps');
  return maps.reverse().flatMap((map) => Object.entries(map));
}
