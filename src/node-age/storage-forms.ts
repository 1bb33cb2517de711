// The three ways in which the API server stores a Node (--storage-media-type).
import { formatTime, parseCalendarTime } from './time.ts';
import { Message } from './wire.ts';

export interface StorageForm {
  name: string;
  recognizes(record: Buffer): boolean;
  /** Such as "v1 Node". */
  typeOf(record: Buffer): string;
  read(record: Buffer): { name: string; created: number; ready: boolean };
  /** The record with another creation time, and every other byte as it was. */
  splice(record: Buffer, created: number): Buffer;
}

const MAGIC = Buffer.from('k8s\0');
// Field numbers, from the generated.proto files of k8s.io/apimachinery and k8s.io/api.
const UNKNOWN = { typeMeta: 1, raw: 2 };
const TYPE_META = { apiVersion: 1, kind: 2 };
const NODE = { metadata: 1, status: 3 };
const OBJECT_META = { name: 1, creationTimestamp: 8 };
const TIME = { seconds: 1 };
const NODE_STATUS = { conditions: 4 };
const CONDITION = { type: 1, status: 2 };

const envelopeOf = (record: Buffer): Message => new Message(record.subarray(MAGIC.length));

const protobuf: StorageForm = {
  name: 'protobuf',
  recognizes: (record) => record.subarray(0, MAGIC.length).equals(MAGIC),
  typeOf(record) {
    const typeMeta = envelopeOf(record).message(UNKNOWN.typeMeta);
    return `${typeMeta.text(TYPE_META.apiVersion)} ${typeMeta.text(TYPE_META.kind)}`;
  },
  read(record) {
    const node = envelopeOf(record).message(UNKNOWN.raw);
    const metadata = node.message(NODE.metadata);
    const time = metadata.message(OBJECT_META.creationTimestamp);
    if (time.encoded.length === 0) throw new Error('it has no creationTimestamp');
    const conditions = node.message(NODE.status).messages(NODE_STATUS.conditions);
    return {
      name: metadata.text(OBJECT_META.name),
      created: Number(time.integer(TIME.seconds)),
      ready: conditions.some((it) => it.text(CONDITION.type) === 'Ready' && it.text(CONDITION.status) === 'True'),
    };
  },
  splice(record, created) {
    const path = [UNKNOWN.raw, NODE.metadata, OBJECT_META.creationTimestamp, TIME.seconds];
    return Buffer.concat([MAGIC, envelopeOf(record).withInteger(path, BigInt(created))]);
  },
};

// Latin-1 has one character for each byte, so an index into the text is an offset into the record.
const textOf = (record: Buffer): string => record.toString('latin1');

function spliceText(record: Buffer, start: number, created: number): Buffer {
  const end = record.indexOf('"', start);
  return Buffer.concat([record.subarray(0, start), Buffer.from(formatTime(created)), record.subarray(end)]);
}

interface JsonNode {
  apiVersion?: string;
  kind?: string;
  metadata?: { name?: unknown; creationTimestamp?: unknown };
  status?: { conditions?: { type?: string; status?: string }[] };
}

const json: StorageForm = {
  name: 'JSON',
  recognizes: (record) => record.toString('latin1', 0, 1) === '{',
  typeOf(record) {
    const { apiVersion = '', kind = '' } = JSON.parse(textOf(record)) as JsonNode;
    return `${apiVersion} ${kind}`;
  },
  read(record) {
    const { metadata, status } = JSON.parse(textOf(record)) as JsonNode;
    if (typeof metadata?.creationTimestamp !== 'string') throw new Error('it has no creationTimestamp');
    return {
      name: typeof metadata.name === 'string' ? metadata.name : '',
      created: parseCalendarTime(metadata.creationTimestamp),
      ready: status?.conditions?.some((it) => it.type === 'Ready' && it.status === 'True') ?? false,
    };
  },
  splice(record, created) {
    // The key that each open object or array is at. Strings are taken whole, so their content cannot mislead.
    const path: string[] = [];
    const tokens = /"([^"\\]*(?:\\.[^"\\]*)*)"(\s*:)?|[{}[\]]/g;
    for (const { 0: token, 1: string = '', 2: isKey, index } of textOf(record).matchAll(tokens)) {
      if (token === '{' || token === '[') path.push('');
      else if (token === '}' || token === ']') path.pop();
      else if (isKey) path[path.length - 1] = string;
      else if (path.length === 2 && path[0] === 'metadata' && path[1] === 'creationTimestamp') {
        return spliceText(record, index + 1, created);
      }
    }
    throw new Error('it has no creationTimestamp');
  },
};

// The API server lays YAML out in one way: a key's content is on the lines below it, indented by two more spaces.
// So a line's indentation says what it belongs to, and a full parse, which is 100 times slower, would add nothing.
function yamlSection(text: string, key: string): { start: number; body: string } {
  const start = text.indexOf(`\n${key}:\n`);
  if (start < 0) throw new Error(`it has no ${key}`);
  const length = text.slice(start + 1).search(/\n[^ \n]|$/) + 1;
  return { start, body: text.slice(start, start + length + 1) };
}

function yamlTime(text: string): { start: number; value: string } {
  const metadata = yamlSection(text, 'metadata');
  const [match, repeat] = metadata.body.matchAll(/(\n {2}creationTimestamp: ")([^"\n]*)"(?=\n)/g);
  if (!match || repeat) throw new Error('it has no single creationTimestamp');
  const [, key = '', value = ''] = match;
  return { start: metadata.start + match.index + key.length, value };
}

const yaml: StorageForm = {
  name: 'YAML',
  recognizes: (record) => textOf(record).startsWith('apiVersion: '),
  typeOf(record) {
    const text = textOf(record);
    return `${/^apiVersion: (.*)/.exec(text)?.[1] ?? ''} ${/\nkind: (.*)/.exec(text)?.[1] ?? ''}`;
  },
  read(record) {
    const text = textOf(record);
    const status = yamlSection(text, 'status').body;
    // YAML that was cut short is often still YAML. systemUUID is the last field that every Node has.
    if (!text.endsWith('\n') || !status.includes('\n    systemUUID: ')) throw new Error('it ends too early');
    return {
      name: /\n {2}name: "?([^"\n]*)/.exec(yamlSection(text, 'metadata').body)?.[1] ?? '',
      created: parseCalendarTime(yamlTime(text).value),
      ready: status.includes(' status: "True"\n    type: Ready\n'),
    };
  },
  splice: (record, created) => spliceText(record, yamlTime(textOf(record)).start, created),
};

export const STORAGE_FORMS = [protobuf, json, yaml];
