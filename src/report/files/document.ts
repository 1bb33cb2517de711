import { load, type LoadOptions } from 'js-yaml';
import type { FieldPath } from '../../common/text.ts';
import { isMap, MAX_DEPTH } from './expand.ts';
import { KUBECTL_SCHEMA } from './scalars.ts';

/** With `json`, the last of two equal keys wins, as it does in kubectl. */
const OPTIONS = { schema: KUBECTL_SCHEMA, json: true, maxDepth: MAX_DEPTH };

/** The line of each key or index of a map or list, counted from 0. */
type Lines = Map<string | number, number>;

interface Node {
  line: number;
  value: unknown;
  children: Node[];
  isKey?: boolean;
}

/** One YAML document or JSON value of a file. */
export class Document {
  private outline: { root: unknown; lines: Map<unknown, Lines> } | undefined;

  constructor(
    readonly file: string,
    readonly firstLine: number,
    readonly text: string,
  ) {}

  parse(listener?: LoadOptions['listener']): unknown {
    return load(this.text, { ...OPTIONS, listener });
  }

  /** Where the content begins, after any comments. */
  get line(): number {
    return this.firstLine + linesIn(this.text.slice(0, Math.max(0, this.text.search(/^[^\S\n]*[^\s#]/m))));
  }

  /** The line of a field, or of the nearest one above it that is written out. */
  lineOf(path: FieldPath): number {
    if (path.length === 0) return this.line;
    const { root, lines } = (this.outline ??= this.trace());
    let [value, found]: [unknown, number | undefined] = [root, undefined];
    for (const step of path) {
      const line = lines.get(value)?.get(Array.isArray(value) ? step : String(step));
      if (line === undefined) break;
      [value, found] = [(value as Record<string, unknown>)[step], line];
    }
    return found === undefined ? this.line : this.firstLine + found;
  }

  /** Parses again, since few documents ever need their lines. */
  private trace(): { root: unknown; lines: Map<unknown, Lines> } {
    const lines = new Map<unknown, Lines>();
    const open: Node[] = [];
    const root = this.parse((event, { line, result, input, position }) => {
      if (event === 'open') {
        open.push({ line, value: undefined, children: [] });
        return;
      }
      const node = open.pop() as Node;
      const value: unknown = result;
      // An alias closes with the same value as its anchor, and later.
      if (typeof value === 'object' && value && !lines.has(value)) lines.set(value, linesOf(value, node.children));
      open.at(-1)?.children.push({ line: node.line, value, children: [], isKey: isBeforeColon(input, position) });
    });
    return { root, lines };
  }
}

function linesOf(value: object, children: Node[]): Lines {
  if (isMap(value)) return new Map(children.filter(({ isKey }) => isKey).map((key) => [String(key.value), key.line]));
  return new Map(children.map(({ line }, index) => [index, line]));
}

const COLON = /[ \t]*:/y;

function isBeforeColon(text: string, position: number): boolean {
  COLON.lastIndex = position;
  return COLON.test(text);
}

function linesIn(text: string): number {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  return lines;
}

/** kubectl cuts a file at each `---` line before it parses, so no anchor or fault reaches into the next document. */
export function* documentsOf(file: string, text: string): Generator<Document> {
  let line = 1;
  for (const part of text.split(/^\uFEFF?---(?=[ \t]*(?:#|$))/m).flatMap(splitJsonStream)) {
    // Files that were joined with `cat` keep their byte order marks.
    yield new Document(file, line, part.replace(/^\uFEFF/m, ''));
    line += linesIn(part);
  }
}

/** JSON objects may follow each other with nothing between them, as jq prints them. */
function splitJsonStream(text: string): string[] {
  if (!/^\s*\{\s*"/.test(text) || !/\}\s*\{/.test(text)) return [text];
  const parts = [];
  let [start, depth, inString] = [0, 0, false];
  for (const { 0: token, index } of text.matchAll(/\\.|["{}]/g)) {
    if (token === '"') inString = !inString;
    if (inString) continue;
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) parts.push(text.slice(start, (start = index + 1)));
  }
  return [...parts, text.slice(start)];
}
