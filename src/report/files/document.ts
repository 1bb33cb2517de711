import { load } from 'js-yaml';
import type { FieldPath } from '../../common/text.ts';
import { type Member, type Outline, outlineOf } from '../../common/yaml-outline.ts';
import { MAX_DEPTH } from './expand.ts';
import { KUBECTL_SCHEMA } from './scalars.ts';

/** With `json`, the last of two equal keys wins, as it does in kubectl. */
const OPTIONS = { schema: KUBECTL_SCHEMA, json: true, maxDepth: MAX_DEPTH };

/** One YAML document or JSON value of a file. */
export class Document {
  private outline: Outline | undefined;

  constructor(
    readonly file: string,
    /** Undefined for rendered text, whose lines are in no file. */
    readonly firstLine: number | undefined,
    readonly text: string,
  ) {}

  parse(): unknown {
    return load(this.text, OPTIONS);
  }

  /** The line on which the content begins, after any comments. */
  get line(): number | undefined {
    const start = Math.max(0, this.text.search(/^[^\S\n]*[^\s#]/m));
    return this.firstLine && this.firstLine + linesIn(this.text.slice(0, start));
  }

  /** Whether the text has the marks of Go templates, Jinja, ERB or envsubst. */
  get isTemplate(): boolean {
    return this.firstLine !== undefined && /\{[{%]|<%|\$\{?[A-Za-z]/.test(this.text);
  }

  /** The line of a field, or of the nearest one above it that is written out. */
  lineOf(path: FieldPath): number | undefined {
    if (path.length === 0 || !this.firstLine) return this.line;
    // Few documents ever need their lines, so those are parsed a second time.
    const { documents, members } = (this.outline ??= outlineOf(this.text, OPTIONS));
    let [value, found]: [unknown, Member | undefined] = [documents[0], undefined];
    for (const step of path) {
      const inside = members.get(value) ?? [];
      const member = Array.isArray(value)
        ? inside[Number(step)]
        : inside.findLast((key) => key.isKey && String(key.value) === String(step));
      if (!member) break;
      [value, found] = [(value as Record<string, unknown>)[step], member];
    }
    return found ? this.firstLine + found.line : this.line;
  }
}

function linesIn(text: string): number {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  return lines;
}

/** kubectl cuts a file at each `---` line before it parses, so no anchor or fault reaches into the next document. */
export function* documentsOf(file: string, text: string, hasLines = true): Generator<Document> {
  let line = 1;
  for (const part of text.split(/^\uFEFF?---(?=[ \t]*(?:#|$))/m).flatMap(splitJsonStream)) {
    // Files that were joined with `cat` keep their byte order marks.
    yield new Document(file, hasLines ? line : undefined, part.replace(/^\uFEFF/m, ''));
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
