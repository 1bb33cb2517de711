import { messageOf } from '../common/errors.ts';
import { quote } from '../common/text.ts';
import { STORAGE_FORMS, type StorageForm } from './storage-forms.ts';

/** 0001-01-01 is Go's zero time, which Kubernetes reads as "none"; RFC 3339 ends with the year 9999. */
const ZERO_TIME = -62_135_596_800;
const LAST_TIME = 253_402_300_799;

/** A stored value that must be left alone. The message says why. */
export class RecordError extends Error {}

export interface NodeRecord {
  created: number;
  ready: boolean;
  /** The record with another creation time, proved to differ in nothing else. */
  withCreated(created: number): Buffer;
}

/** Reads an unencrypted record, which must be that of the Node `name`. */
export function readRecord(record: Buffer, name: string): NodeRecord {
  const form = STORAGE_FORMS.find((candidate) => candidate.recognizes(record));
  if (!form) throw new RecordError('the record is no Kubernetes object in protobuf, JSON or YAML');
  const type = decoding(form, () => form.typeOf(record));
  if (type !== 'v1 Node') throw new RecordError(`the record is no Node: its type is ${quote(type.trim())}`);
  const node = decoding(form, () => read(form, record));
  if (node.name !== name) {
    throw new RecordError(`the record is that of another Node, ${quote(node.name)}`);
  }

  return {
    created: node.created,
    ready: node.ready,
    withCreated: (created) =>
      decoding(form, () => {
        const changed = form.splice(record, created);
        if (read(form, changed).created !== created) throw new Error('the new time does not read back');
        if (!form.splice(changed, node.created).equals(record)) {
          throw new Error('putting the old time back does not give the old bytes');
        }
        return changed;
      }),
  };
}

function read(form: StorageForm, record: Buffer): ReturnType<StorageForm['read']> {
  const node = form.read(record);
  if (node.created <= ZERO_TIME || node.created > LAST_TIME) throw new Error('the creationTimestamp is out of range');
  return node;
}

function decoding<Result>(form: StorageForm, step: () => Result): Result {
  try {
    return step();
  } catch (error) {
    throw new RecordError(`the ${form.name} record is truncated or damaged: ${messageOf(error)}`);
  }
}
