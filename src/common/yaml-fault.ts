import type { YAMLException } from 'js-yaml';

/** What pasting from a web page or a chat leaves behind, and the parser blames on something else. */
const PASTED: [RegExp, string][] = [
  [/^```/m, 'a Markdown fence is no YAML; remove the lines with ```'],
  [/^(?:[ -]*|[^\n#"':]*:)\u00a0/m, 'a non-breaking space stands where YAML needs a plain one'],
];

/** Why `text` is no YAML, and on which line, from 1. The library's own message quotes the text, which may hold keys. */
export function yamlFault({ reason, mark }: YAMLException, text: string): { line: number; reason: string } {
  const lineAt = (index: number): number => text.slice(0, index).split('\n').length;
  for (const [pattern, cause] of PASTED) {
    const index = text.search(pattern);
    if (index >= 0) return { line: lineAt(index), reason: cause };
  }
  // A fault of the whole text has no mark, whatever the library's types say.
  const line = (mark as typeof mark | undefined) ? mark.line + 1 : lineAt(Math.max(0, text.search(/\S/)));
  return { line: Math.min(line, lineAt(text.trimEnd().length)), reason };
}
