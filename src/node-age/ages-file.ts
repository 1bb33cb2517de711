// Reads what `restore -f` takes: an ages file, the ConfigMap around one, or Nodes as kubectl prints them.
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments } from 'yaml';
import { InputError, messageOf } from '../common/errors.ts';
import { causeOf } from '../common/read-text.ts';
import { quote } from '../common/text.ts';
import { type Ages, checkNodeName, CONFIG_MAP } from './ages.ts';
import { readSlim } from './slim-nodes.ts';
import { formatTime, parseTime } from './time.ts';

/** The YAML parser needs about 100 times its input in memory. */
const PARSE_LIMIT_MIB = 2;

interface Entry {
  name: string;
  time: string;
  line?: number;
}

export async function readAgesFiles(paths: string[], now: number): Promise<Ages> {
  const ages: Ages = new Map();
  for (const path of paths) {
    try {
      const { pieces, isWhole } = await readSlim(path);
      const entries = pieces.flatMap((piece) => entriesOf(piece, isWhole));
      addAges(ages, entries, now);
    } catch (error) {
      throw new InputError(`${path === '-' ? 'standard input' : path}: ${causeOf(error)}`);
    }
  }
  return ages;
}

function addAges(ages: Ages, entries: Entry[], now: number): void {
  if (entries.length === 0) throw new InputError('it names no Node');
  for (const { name, time: written, line } of entries) {
    let place = line === undefined ? '' : `line ${line}: `;
    try {
      checkNodeName(name);
      place += `${name}: `;
      const time = parseTime(written, now);
      const earlier = ages.get(name) ?? time;
      if (earlier !== time) throw new InputError(`two different times, ${formatTime(earlier)} and ${formatTime(time)}`);
      ages.set(name, time);
    } catch (error) {
      throw new InputError(place + messageOf(error));
    }
  }
}

/** Line numbers mean something only if the text is the whole file. */
function entriesOf(text: string, isWhole: boolean): Entry[] {
  if (text.length > PARSE_LIMIT_MIB * 2 ** 20) {
    throw new InputError(`it holds more than the limit of ${PARSE_LIMIT_MIB} MiB of names and times`);
  }
  const lineCounter = new LineCounter();
  // With the failsafe schema all is text, so a Node may be called 1234, 1e3 or no.
  const options = { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, lineCounter };
  const lineAt = (offset: number): number | undefined => (isWhole ? lineCounter.linePos(offset).line : undefined);
  return parseAllDocuments(text, options).flatMap((document) => {
    const [error] = document.errors;
    if (!error) return entriesOfDocument(document, lineAt);
    const [offset] = error.pos;
    const line = lineAt(offset);
    const place = line === undefined ? `near ${quote(text.slice(offset), 40)}` : `line ${line}`;
    throw new InputError(`${place}: not valid YAML or JSON: ${error.message}`);
  });
}

function entriesOfDocument(document: Document, lineAt: (offset: number) => number | undefined): Entry[] {
  const { contents } = document;
  if (isScalar(contents) && contents.value === '') return [];
  if (isSeq(contents)) return contents.items.map(entryOfNode);
  if (!isMap(contents))
    throw new InputError('expected lines like "worker-1: 2021-03-12T21:48:27Z", or Nodes in YAML or JSON');

  // A Node may be called "kind", but its time is no word.
  const kind = textAt(contents, 'kind');
  const items = contents.get('items');
  if (kind === 'ConfigMap') return entriesOf(textAt(contents, 'data', CONFIG_MAP.key), false);
  if (isSeq(items)) {
    if (kind === 'List' || kind === 'NodeList') return items.items.map(entryOfNode);
    throw new InputError('it has items but no "kind: List"; is it cut short?');
  }
  if (/^[A-Z]/.test(kind)) return [entryOfNode(contents)];

  return contents.items.map(({ key, value }) => ({
    name: textOf(key),
    time: textOf(isAlias(value) ? value.resolve(document) : value),
    line: isNode(key) && key.range ? lineAt(key.range[0]) : undefined,
  }));
}

function entryOfNode(node: unknown): Entry {
  // The items of the API server's own NodeList have no kind.
  const kind = textAt(node, 'kind') || 'Node';
  if (kind !== 'Node') throw new InputError(`it holds a ${quote(kind)}, which is no Node`);
  const name = textAt(node, 'metadata', 'name');
  const time = textAt(node, 'metadata', 'creationTimestamp');
  if (!name) throw new InputError('an item has no metadata.name; an ages file has no dashes before its names');
  if (!time || time === 'null') throw new InputError(`the Node ${quote(name)} has no metadata.creationTimestamp`);
  return { name, time };
}

const textOf = (node: unknown): string => (isScalar(node) && typeof node.value === 'string' ? node.value : '');
const textAt = (node: unknown, ...path: string[]): string => (isMap(node) ? textOf(node.getIn(path, true)) : '');
