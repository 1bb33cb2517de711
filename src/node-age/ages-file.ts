// Reads what `restore -f` takes: an ages file, the ConfigMap around one, or Nodes as kubectl prints them.
import { FAILSAFE_SCHEMA, YAMLException } from 'js-yaml';
import { InputError, messageOf } from '../common/errors.ts';
import { causeOf } from '../common/read-text.ts';
import { quote } from '../common/text.ts';
import { isMap, textAt, valueAt } from '../common/untyped.ts';
import { yamlFault } from '../common/yaml-fault.ts';
import { ANY_TAG, type Outline, outlineOf } from '../common/yaml-outline.ts';
import { type Ages, checkNodeName, CONFIG_MAP } from './ages.ts';
import { readSlim } from './slim-nodes.ts';
import { formatTime, parseTime } from './time.ts';

export const AGES_LIMIT_MIB = 2;
/** With the failsafe schema all is text, so a Node may be called 1234, 1e3 or no. `json` lets a key stand twice. */
const YAML_OPTIONS = { schema: FAILSAFE_SCHEMA.extend(ANY_TAG), json: true };

interface Entry {
  name: string;
  time: string;
  line?: number;
}

export async function readAgesFiles(paths: string[], now: number): Promise<Ages> {
  const ages: Ages = new Map();
  for (const path of paths) {
    try {
      const { text, holdsNodes } = await readSlim(path);
      if (!holdsNodes && text.length > AGES_LIMIT_MIB * 2 ** 20) {
        throw new InputError(`it holds more than the limit of ${AGES_LIMIT_MIB} MiB of names and times`);
      }
      const entries = entriesOf(text);
      if (entries.length === 0) throw new InputError('it names no Node');
      addAges(ages, entries, now);
    } catch (error) {
      throw new InputError(`${path === '-' ? 'standard input' : path}: ${causeOf(error)}`);
    }
  }
  return ages;
}

/** The ages in a text, which may have none. `source` names the text in an error. */
export function parseAges(text: string, source: string, now: number): Ages {
  const ages: Ages = new Map();
  try {
    addAges(ages, entriesOf(text), now);
  } catch (error) {
    throw new InputError(`${source}: ${messageOf(error)}`);
  }
  return ages;
}

function addAges(ages: Ages, entries: Entry[], now: number): void {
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

export function entriesOf(text: string): Entry[] {
  try {
    const { documents, members } = outlineOf(text, YAML_OPTIONS);
    return documents.flatMap((document) => entriesOfDocument(document, members));
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const { line, reason } = yamlFault(error, text);
    throw new InputError(`line ${line}: not valid YAML or JSON: ${reason}`);
  }
}

function entriesOfDocument(document: unknown, members: Outline['members']): Entry[] {
  if (!document) return [];
  if (Array.isArray(document)) return document.map(entryOfNode);
  if (!isMap(document)) {
    throw new InputError('expected lines like "worker-1: 2021-03-12T21:48:27Z", or Nodes in YAML or JSON');
  }

  const kind = textAt(document, 'kind');
  if (kind === 'ConfigMap') {
    const ages = valueAt(document, 'data', CONFIG_MAP.key);
    if (typeof ages !== 'string') throw new InputError(`it is a ConfigMap without the key ${CONFIG_MAP.key}`);
    return entriesOf(ages).map(({ name, time }) => ({ name, time }));
  }
  if (Array.isArray(document.items)) {
    if (kind === 'List' || kind === 'NodeList') return document.items.map(entryOfNode);
    throw new InputError('it has items but no "kind: List"; is it cut short?');
  }
  // In an ages file, "kind" may be the name of a Node. Its value is then a time, which starts with a digit.
  if (/^[A-Z]/.test(kind)) return [entryOfNode(document)];

  // The parsed map has only the last time of a repeated name, and the outline lacks keys that no colon follows.
  const written = (members.get(document) ?? []).flatMap(({ isKey, value, line }, index, all) =>
    isKey ? [{ name: textAt(value), time: textAt(all[index + 1]?.value), line: line + 1 }] : [],
  );
  return [...written, ...Object.entries(document).map(([name, time]) => ({ name, time: textAt(time) }))];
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
