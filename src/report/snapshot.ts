import { type Client, hasStatus } from '../kube/client.ts';
import { list, pathOf, type Resource } from '../kube/resource.ts';
import { isDnsLabel } from '../common/names.ts';
import { Inventory } from '../cache/inventory.ts';
import { type KindName, KINDS, PAAS_KINDS } from '../cache/kinds.ts';
import { declarationsOf, namespaceFor, prefixesOf } from '../policy/tenancy/naming.ts';
import { Coverage } from './coverage.ts';

export interface Stored {
  metadata: { name: string; namespace?: string };
}

type Consumer = (object: never) => void;
/** A namespace, or for a kind that has none, a name. Undefined stands for the whole cluster. */
type Part = string | undefined;

const NAMESPACED: readonly KindName[] = ['paasNs', 'claims', 'pods'];
/** Past this many namespaces, one list of the whole cluster is cheaper than one for each. */
const MAX_SINGLE_LISTS = 32;

/** Reads a cluster once, as far as the user's rights go. It only ever sends GET. */
export class Snapshot {
  readonly inventory = new Inventory();
  readonly coverage = new Coverage();
  /** Called with each whole object, of which the inventory keeps only some fields. */
  onObject: ((kind: KindName, object: Stored) => void) | undefined;
  /** The newest version of Paas that the cluster serves. */
  paasVersion: string | undefined;
  private readonly only: ReadonlySet<string> | undefined;
  private readonly reachable: Set<string>;
  private readonly tried = new Set<string>();

  /**
   * Where a cluster-wide list is refused, the snapshot reads `namespaces` and the other namespaces of their Paas.
   * `only` confines claims and workloads to those namespaces.
   */
  constructor(
    private readonly client: Client,
    namespaces: readonly string[],
    only?: readonly string[],
  ) {
    this.reachable = new Set(namespaces.filter(isDnsLabel));
    this.only = only && new Set(only.filter(isDnsLabel));
  }

  async readTenancy(): Promise<void> {
    await Promise.all(PAAS_KINDS.map((kind) => this.readAll(kind)));
    if (!PAAS_KINDS.every((kind) => this.coverage.sees(kind))) await this.explore();
  }

  async readStorage(): Promise<void> {
    const kinds = ['namespaces', 'volumes', 'storageClasses', 'csiDrivers'] as const;
    await Promise.all([...kinds.map((kind) => this.readAll(kind)), this.readInNamespaces('claims')]);
    for (const namespace of this.namespaces) await this.readPart('namespaces', namespace);
  }

  async readInNamespaces(kind: 'claims' | 'pods'): Promise<void> {
    await this.scan(kind, KINDS[kind], this.keeperOf(kind));
  }

  /** Hands out the objects of a namespaced resource, a page at a time, and keeps none. */
  async scan(kind: string, resource: Resource, onObject: Consumer): Promise<void> {
    const { only } = this;
    const ifWanted = (object: Stored): void => {
      if (only?.has(object.metadata.namespace ?? '') ?? true) onObject(object as never);
    };
    const isFew = only && only.size <= MAX_SINGLE_LISTS;
    if (!isFew && (await this.list(kind, resource, undefined, ifWanted))) return;
    for (const namespace of this.namespaces) await this.list(kind, resource, namespace, onObject);
  }

  private get namespaces(): Iterable<string> {
    return this.only ?? this.reachable;
  }

  /** A team may often read its own Paas and namespaces by name, and those tell which others to try. */
  private async explore(): Promise<void> {
    const { inventory, reachable } = this;
    const followed = new Set<string>();
    for (const namespace of reachable) {
      await Promise.all([this.readPart('namespaces', namespace), this.readPart('paasNs', namespace)]);
      for (const name of prefixesOf(namespace)) {
        await this.readPart('paas', name);
        const paas = inventory.paas(name);
        if (!paas) continue;
        const declared = followed.has(name) ? [] : declarationsOf(paas, inventory).map((own) => own.namespace);
        followed.add(name);
        const stacked = inventory.paasNsIn(namespace).map((paasNs) => namespaceFor(name, paasNs.name));
        [...declared, ...stacked].filter(isDnsLabel).forEach((next) => reachable.add(next));
      }
    }
  }

  private async readAll(kind: KindName): Promise<void> {
    if (this.isFirstTry(kind)) await this.list(kind, KINDS[kind], undefined, this.keeperOf(kind));
  }

  private async readPart(kind: KindName, part: string): Promise<void> {
    if (this.coverage.sees(kind, part) || !this.isFirstTry(`${kind}/${part}`)) return;
    const keep = this.keeperOf(kind);
    if (NAMESPACED.includes(kind)) {
      await this.list(kind, KINDS[kind], part, keep);
      return;
    }
    await this.ifAllowed(kind, KINDS[kind], part, async () => {
      for (const version of KINDS[kind].versions) {
        const object = await this.client.find<Stored>(pathOf(KINDS[kind], version, { name: part }));
        if (!object) continue;
        if (kind === 'paas') this.paasVersion = version;
        keep(object);
        return;
      }
    });
  }

  private list(kind: string, resource: Resource, namespace: Part, use: Consumer): Promise<boolean> {
    return this.ifAllowed(kind, resource, namespace, async () => {
      const listing = await list(this.client, resource, { namespace }, (objects) => {
        for (const object of objects) use(object as never);
      });
      if (kind === 'paas') this.paasVersion = listing?.version;
    });
  }

  private async ifAllowed(kind: string, { plural }: Resource, part: Part, read: () => Promise<void>): Promise<boolean> {
    try {
      await read();
      this.coverage.saw(kind, part);
      return true;
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      this.coverage.wasRefused(kind, plural);
      return false;
    }
  }

  private keeperOf(kind: KindName): (object: Stored) => void {
    return (object) => {
      this.inventory.storeOf(kind).set(KINDS[kind].read(object as never));
      this.onObject?.(kind, object);
    };
  }

  private isFirstTry(read: string): boolean {
    if (this.tried.has(read)) return false;
    this.tried.add(read);
    return true;
  }
}
