// A large cluster's Nodes, as kubectl prints them, are tens of megabytes, which would take a YAML parser minutes
// and gigabytes. Indentation tells which lines cannot matter, so those are dropped while the file streams in.
import { checkSize, textChunksOf } from '../common/read-text.ts';

/** For what is left, such as JSON that is all on one line. */
const KEPT_LIMIT_MIB = 64;

const NODE_KIND = /^[\s-]*"?kind"?: "?Node(List)?\b/;
const BULK_KEY = /^\s*"?(status|spec|managedFields|annotations|labels|uid|resourceVersion)"?:(\s|$)/;
const NEEDED_KEYS = ['kind', 'items', 'metadata', 'name', 'creationTimestamp'];

/**
 * Reads a file, or standard input for "-", as pieces of YAML that can be parsed one by one.
 * Nodes lose their bulk, and each item of a List is a piece. Any other text stays whole.
 */
export async function readSlim(path: string): Promise<{ pieces: string[]; isWhole: boolean }> {
  const decoder = new TextDecoder();
  const filter = new LineFilter();
  let text = '';
  let unfinished = '';
  for await (const chunk of textChunksOf(path)) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = unfinished + (lines[0] ?? '');
    unfinished = lines.pop() ?? '';
    text += [...lines.filter((line) => filter.keeps(line)), ''].join('\n');
    checkSize(text.length + unfinished.length, KEPT_LIMIT_MIB);
  }
  if (filter.keeps(unfinished)) text += unfinished;
  const pieces = splitJson(text) ?? (filter.hasSeenNode ? splitYaml(text) : undefined);
  return { pieces: pieces ?? [text], isWhole: !pieces };
}

class LineFilter {
  /** Until then, "status" may be the name of a Node in an ages file. */
  hasSeenNode = false;
  /** The indentation of the key whose content is being dropped. */
  private bulkDepth: number | undefined;

  keeps(line: string): boolean {
    const depth = line.search(/\S/);
    if (this.bulkDepth !== undefined) {
      const isEmpty = depth < 0 || line[depth] === '#';
      // In YAML, the dashes of a list may stand at the depth of its key.
      if (isEmpty || depth > this.bulkDepth || (depth === this.bulkDepth && line.startsWith('- ', depth))) return false;
    }
    this.hasSeenNode ||= NODE_KIND.test(line);
    this.bulkDepth = this.hasSeenNode && BULK_KEY.test(line) ? depth : undefined;
    // JSON needs the key's line, for its opening bracket.
    return this.bulkDepth === undefined || line[depth] === '"';
  }
}

function splitJson(text: string): string[] | undefined {
  if (!/"kind": ?"Node(List)?"/.test(text)) return undefined;
  const slim = (value: unknown): string => JSON.stringify(value, NEEDED_KEYS);
  try {
    const whole = JSON.parse(text) as { items?: unknown[] };
    return whole.items ? [slim({ ...whole, items: [] }), ...whole.items.map((item) => slim([item]))] : [slim(whole)];
  } catch {
    // It is YAML after all, or else the YAML parser will say what is wrong.
    return undefined;
  }
}

function splitYaml(text: string): string[] {
  const list = /^items:\r?\n(?=( *)- )/m.exec(text);
  if (!list) return [text];
  const rest = text.slice(list.index + list[0].length);
  const end = rest.search(/\n(?![\s#]|- )|$/);
  const items = rest.slice(0, end).split(new RegExp(`\n(?=${list[1] ?? ''}- )`));
  return [`${text.slice(0, list.index)}items: []${rest.slice(end)}`, ...items.map((item) => `${item}\n`)];
}
