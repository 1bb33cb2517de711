import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { Client } from '../kube/client.ts';
import { Informer } from '../kube/informer.ts';
import type { Named } from '../kube/store.ts';
import { Inventory } from './inventory.ts';
import { type KindName, KINDS } from './kinds.ts';

/** An inventory that follows the cluster. */
export class Cache {
  readonly inventory = new Inventory();
  readonly informers: ReadonlyMap<KindName, Informer<Named>>;

  constructor(client: Client, kinds: readonly KindName[], log: Logger) {
    this.informers = new Map(
      kinds.map((kind) => [kind, new Informer<Named>(client, KINDS[kind], this.inventory.storeOf(kind), log)]),
    );
    const [claims, pendingPods] = [this.informers.get('claims'), this.informers.get('pendingPods')];
    if (claims && pendingPods) this.inventory.histories.follow(claims, pendingPods);
  }

  /**
   * Whether one of the jobs, each given as its kinds, has its first lists, and the others have theirs or cannot get
   * them. A job without its lists reads live, so it need not keep the others from serving.
   */
  isReadyFor(jobs: readonly (readonly KindName[])[]): boolean {
    const unlisted = jobs.map((kinds) =>
      kinds.flatMap((kind) => this.informers.get(kind) ?? []).filter((it) => !it.hasListed),
    );
    const isAnyReady = unlisted.length === 0 || unlisted.some((informers) => informers.length === 0);
    return isAnyReady && unlisted.flat().every(({ failures }) => failures > 0);
  }

  async run(signal: AbortSignal): Promise<void> {
    setMaxListeners(0, signal);
    await Promise.all([...this.informers.values()].map((informer) => informer.run(signal)));
  }

  isCurrent(kinds: readonly KindName[]): boolean {
    return kinds.every((kind) => this.informers.get(kind)?.isCurrent);
  }

  /** The version that is served, if that is known for sure. */
  versionOf(kind: KindName): string | undefined {
    const informer = this.informers.get(kind);
    return informer?.isCurrent ? informer.version : undefined;
  }

  /** Whose share of live reads and Events a request uses. Made-up namespaces all share one. */
  tenantOf(namespace: string): string {
    const known = this.inventory.namespace(namespace);
    return known ? (this.inventory.hierarchy.ownerOf(namespace)?.name ?? namespace) : '';
  }
}
