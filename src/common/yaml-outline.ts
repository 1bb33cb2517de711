// js-yaml returns plain values. Its listener tells where each one is written, and shows keys that are repeated.
import { loadAll, type LoadOptions, Type } from 'js-yaml';

/** For a schema that passes over the tags that it does not know. */
export const ANY_TAG = (['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true }));

/** A key or a value of a map, or an item of a list. */
export interface Member {
  /** Counted from 0. */
  line: number;
  value: unknown;
  isKey: boolean;
}

export interface Outline {
  documents: unknown[];
  /** The members of each map and list, in the order of the text. */
  members: Map<unknown, Member[]>;
}

const COLON = /[ \t]*:/y;

export function outlineOf(text: string, options: LoadOptions): Outline {
  const members = new Map<unknown, Member[]>();
  const open: { line: number; inside: Member[] }[] = [];
  const listener: LoadOptions['listener'] = (event, { line, result, input, position }) => {
    if (event === 'open') {
      open.push({ line, inside: [] });
      return;
    }
    const node = open.pop() as (typeof open)[number];
    const value: unknown = result;
    // An alias closes with the same value as its anchor, and later.
    if (typeof value === 'object' && value && !members.has(value)) members.set(value, node.inside);
    COLON.lastIndex = position;
    open.at(-1)?.inside.push({ line: node.line, value, isKey: COLON.test(input) });
  };
  return { documents: loadAll(text, null, { ...options, listener }), members };
}
