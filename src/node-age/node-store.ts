import { posix } from 'node:path';
import { messageOf } from '../common/errors.ts';
import { quote } from '../common/text.ts';
import { type EtcdChoice, loadEndpoints } from './connection.ts';
import { readEncryptionKeys } from './encryption-config.ts';
import { type EncryptionKey, openRecord } from './encryption.ts';
import { type Entry, Etcd } from './etcd.ts';
import { DEFAULT_PREFIX } from './presets.ts';
import type { NodeRecord } from './record.ts';

/** A kubelet writes every few seconds at most, so only a runaway writer causes this many conflicts in a row. */
const MOST_ATTEMPTS = 100;

export interface StoreChoice extends EtcdChoice {
  prefix?: string;
  encryptionConfig?: string;
}

export interface StoredNode {
  name: string;
  /** The key's create revision, which differs each time that a Node of this name joins. */
  incarnation: bigint;
  /** Throws a RecordError for a record that must be left alone. */
  open(): NodeRecord;
}

export interface Change {
  name: string;
  from: number;
  to: number;
}

/** "replaced": the Node no longer has the time that the user saw and the undo file holds. */
export type WriteResult = 'changed' | 'missing' | 'replaced' | 'busy';

/** The Nodes of one cluster, as etcd holds them. */
export class NodeStore {
  private constructor(
    private readonly etcd: Etcd,
    private readonly folder: string,
    private readonly keys: EncryptionKey[] | undefined,
  ) {}

  /** Connects, runs `work`, and disconnects. */
  static async use<Result>(choice: StoreChoice, work: (store: NodeStore) => Promise<Result>): Promise<Result> {
    const keys = choice.encryptionConfig ? await readEncryptionKeys(choice.encryptionConfig) : undefined;
    const prefix = posix.join('/', choice.prefix || DEFAULT_PREFIX);
    const nodes = posix.join(prefix, 'minions/');
    const etcd = await Etcd.connect(await loadEndpoints(choice), nodes).catch((error: unknown) => {
      if (choice.distro !== 'k3s' || choice.endpoints) throw error;
      throw new Error(`${messageOf(error)}\nk3s has no etcd by default. Then pass --distro k3s-kine.`);
    });
    try {
      // A cluster may be without Nodes, but never without namespaces.
      if ((await etcd.peek(nodes)).isEmpty && (await etcd.peek(posix.join(prefix, 'namespaces/'))).isEmpty) {
        throw new Error(
          `etcd holds no Kubernetes cluster under ${quote(prefix)}; check that --prefix is the API server's ` +
            `--etcd-prefix (${DEFAULT_PREFIX}, or /kubernetes.io on OpenShift), and --endpoints its --etcd-servers`,
        );
      }
      return await work(new NodeStore(etcd, nodes, keys));
    } finally {
      etcd.close();
    }
  }

  async get(name: string): Promise<StoredNode | undefined> {
    const entry = await this.etcd.get(this.folder + name);
    return entry && this.toNode(entry);
  }

  async *list(): AsyncGenerator<StoredNode> {
    for await (const entry of this.etcd.list(this.folder)) yield this.toNode(entry);
  }

  async revision(): Promise<bigint> {
    return (await this.etcd.peek(this.folder)).revision;
  }

  /** The Nodes that are written after `revision`, in batches. */
  async *watch(revision: bigint, signal: AbortSignal): AsyncGenerator<StoredNode[]> {
    for await (const entries of this.etcd.watch(this.folder, revision, signal)) {
      yield entries.map((entry) => this.toNode(entry));
    }
  }

  /** Changes one Node's time. After a conflict with another writer, it starts over from the newer record. */
  async write({ name, from, to }: Change): Promise<WriteResult> {
    let entry = await this.etcd.get(this.folder + name);
    for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
      if (!entry) return 'missing';
      const record = this.toNode(entry).open();
      // The record also has the new time if our own write went through and its answer was lost.
      if (record.created === to) return 'changed';
      if (record.created !== from) return 'replaced';
      const { swapped, current } = await this.etcd.compareAndSwap(entry, record.withCreated(to));
      if (swapped) return 'changed';
      entry = current;
    }
    return 'busy';
  }

  private toNode(entry: Entry): StoredNode {
    const name = entry.key.slice(this.folder.length);
    return { name, incarnation: entry.createRevision, open: () => openRecord(entry, name, this.keys) };
  }
}
