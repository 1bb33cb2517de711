// The etcd requests that node-age needs. Field numbers are those of etcd's rpc.proto and kv.proto.
import type { Endpoint } from './connection.ts';
import { EtcdChannel } from './etcd-channel.ts';
import type { Fields, Message } from './wire.ts';

const RANGE = '/etcdserverpb.KV/Range';
const TXN = '/etcdserverpb.KV/Txn';
const WATCH = '/etcdserverpb.Watch/Watch';

const HEADER = { revision: 3 };
const KEY_VALUE = { key: 1, createRevision: 2, modRevision: 3, value: 5 };
const RANGE_REQUEST = { key: 1, rangeEnd: 2, limit: 3, revision: 4 };
const RANGE_RESPONSE = { header: 1, kvs: 2, more: 3 };
const PUT_REQUEST = { key: 1, value: 2 };
const COMPARE = { target: 2, key: 3, modRevision: 6 };
const COMPARE_TARGET_MOD = 2n;
const OPERATION = { range: 1, put: 2 };
const TXN_REQUEST = { compare: 1, success: 2, failure: 3 };
const TXN_RESPONSE = { succeeded: 2, responses: 3 };
const WATCH_REQUEST = { create: 1 };
const WATCH_CREATE = { key: 1, rangeEnd: 2, startRevision: 3 };
const WATCH_RESPONSE = { canceled: 4, cancelReason: 6, events: 11 };
const EVENT = { type: 1, kv: 2 };
const EVENT_PUT = 0n;

const PAGE_SIZE = 200n;
const WATCH_TIMEOUT_MS = 10 * 60_000;

export interface Entry {
  key: string;
  value: Buffer;
  createRevision: bigint;
  modRevision: bigint;
}

/** A "folder" is a key prefix that ends in a slash. */
export class Etcd {
  private constructor(private readonly channel: EtcdChannel) {}

  static async connect(endpoints: Endpoint[], probeKey: string): Promise<Etcd> {
    return new Etcd(await EtcdChannel.open(endpoints, RANGE, { [RANGE_REQUEST.key]: probeKey }));
  }

  async get(key: string): Promise<Entry | undefined> {
    return entriesOf(await this.channel.call(RANGE, { [RANGE_REQUEST.key]: key }))[0];
  }

  /** Whether the folder holds any key, and the revision at which that was so. */
  async peek(folder: string): Promise<{ isEmpty: boolean; revision: bigint }> {
    const page = await this.channel.call(RANGE, { ...rangeOf(folder), [RANGE_REQUEST.limit]: 1n });
    return { isEmpty: entriesOf(page).length === 0, revision: revisionOf(page) };
  }

  /** The folder as of one revision, read a page at a time. */
  async *list(folder: string): AsyncGenerator<Entry> {
    const request: Fields = { ...rangeOf(folder), [RANGE_REQUEST.limit]: PAGE_SIZE };
    for (;;) {
      const page = await this.channel.call(RANGE, request);
      const entries = entriesOf(page);
      yield* entries;
      const last = entries.at(-1);
      if (!last || !page.integer(RANGE_RESPONSE.more)) return;
      request[RANGE_REQUEST.key] = `${last.key}\0`;
      request[RANGE_REQUEST.revision] ??= revisionOf(page);
    }
  }

  /**
   * Writes only if the key is still as in `seen`; else returns what is there now. A deleted key stays deleted.
   * One compare, one put and one range is the only shape that k3s's kine accepts.
   */
  async compareAndSwap(seen: Entry, value: Buffer): Promise<{ swapped: boolean; current?: Entry }> {
    const { key, modRevision } = seen;
    const response = await this.channel.call(TXN, {
      [TXN_REQUEST.compare]: {
        [COMPARE.target]: COMPARE_TARGET_MOD,
        [COMPARE.key]: key,
        [COMPARE.modRevision]: modRevision,
      },
      [TXN_REQUEST.success]: { [OPERATION.put]: { [PUT_REQUEST.key]: key, [PUT_REQUEST.value]: value } },
      [TXN_REQUEST.failure]: { [OPERATION.range]: { [RANGE_REQUEST.key]: key } },
    });
    if (response.integer(TXN_RESPONSE.succeeded)) return { swapped: true };
    return { swapped: false, current: entriesOf(response.message(TXN_RESPONSE.responses).message(OPERATION.range))[0] };
  }

  /** The writes to the folder after `revision`, in batches. The stream ends after some minutes, or on `signal`. */
  async *watch(folder: string, revision: bigint, signal: AbortSignal): AsyncGenerator<Entry[]> {
    const request = {
      [WATCH_REQUEST.create]: {
        [WATCH_CREATE.key]: folder,
        [WATCH_CREATE.rangeEnd]: endOf(folder),
        [WATCH_CREATE.startRevision]: revision + 1n,
      },
    };
    for await (const response of this.channel.stream(WATCH, request, WATCH_TIMEOUT_MS, signal)) {
      if (response.integer(WATCH_RESPONSE.canceled)) {
        throw new Error(`etcd ended the watch: ${response.text(WATCH_RESPONSE.cancelReason) || 'it fell behind'}`);
      }
      const puts = response.messages(WATCH_RESPONSE.events).filter((event) => event.integer(EVENT.type) === EVENT_PUT);
      yield puts.map((event) => toEntry(event.message(EVENT.kv)));
    }
  }

  close(): void {
    this.channel.close();
  }
}

/** "0" is the character after "/". */
const endOf = (folder: string): string => `${folder.slice(0, -1)}0`;
const rangeOf = (folder: string): Fields => ({ [RANGE_REQUEST.key]: folder, [RANGE_REQUEST.rangeEnd]: endOf(folder) });
const revisionOf = (range: Message): bigint => range.message(RANGE_RESPONSE.header).integer(HEADER.revision);
const entriesOf = (range: Message): Entry[] => range.messages(RANGE_RESPONSE.kvs).map(toEntry);

function toEntry(keyValue: Message): Entry {
  return {
    key: keyValue.text(KEY_VALUE.key),
    value: keyValue.bytes(KEY_VALUE.value),
    createRevision: keyValue.integer(KEY_VALUE.createRevision),
    modRevision: keyValue.integer(KEY_VALUE.modRevision),
  };
}
