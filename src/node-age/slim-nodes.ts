// A large cluster's Nodes, as kubectl prints them, are tens of megabytes, and several times that once parsed.
// Indentation tells which lines cannot matter, so those are emptied while the file streams in.
import { checkSize, textChunksOf } from '../common/read-text.ts';

/** The limit on the lines that are kept, such as JSON that is all on one line. */
const KEPT_LIMIT_MIB = 64;

const NODE_KIND = /^[\s-]*"?kind"?: "?Node(List)?\b/;
const BULK_KEY = /^\s*"?(status|spec|managedFields|annotations|labels|uid|resourceVersion)"?:(\s|$)/;
const NEEDED_KEYS = ['kind', 'items', 'metadata', 'name', 'creationTimestamp'];

/** Reads a file, or standard input for "-". Nodes lose their bulk, and any other text stays whole. */
export async function readSlim(path: string): Promise<{ text: string; holdsNodes: boolean }> {
  const decoder = new TextDecoder();
  const filter = new LineFilter();
  let text = '';
  let unfinished = '';
  for await (const chunk of textChunksOf(path)) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = unfinished + (lines[0] ?? '');
    unfinished = lines.pop() ?? '';
    text += lines.map((line) => (filter.keeps(line) ? `${line}\n` : '\n')).join('');
    checkSize(text.length + unfinished.length, KEPT_LIMIT_MIB);
  }
  if (filter.keeps(unfinished)) text += unfinished;
  const json = slimJson(text);
  return { text: json ?? text, holdsNodes: json !== undefined || filter.hasSeenNode };
}

class LineFilter {
  /** Until a Node is seen, "status" may be the name of a Node in an ages file. */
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

/** JSON may have no indentation to go by, but JSON.parse is fast enough for all of it. */
function slimJson(text: string): string | undefined {
  if (!/"kind": ?"Node(List)?"/.test(text)) return undefined;
  try {
    return JSON.stringify(JSON.parse(text), NEEDED_KEYS);
  } catch {
    // The text is YAML after all, or else the YAML parser will say what is wrong.
    return undefined;
  }
}
