import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { Api } from '../cluster/api.ts';
import { Reflector } from '../cluster/reflector.ts';
import type { Named } from '../cluster/store.ts';
import { Inventory } from './inventory.ts';
import { type KindName, KINDS } from './kinds.ts';

/** An inventory that follows the cluster. */
export class Cache {
  readonly inventory = new Inventory();
  readonly reflectors: ReadonlyMap<KindName, Reflector<Named>>;

  constructor(api: Api, kinds: readonly KindName[], log: Logger) {
    this.reflectors = new Map(
      kinds.map((kind) => [kind, new Reflector<Named>(api, KINDS[kind], this.inventory.storeOf(kind), log)]),
    );
  }

  get isReady(): boolean {
    return [...this.reflectors.values()].every(({ hasListed }) => hasListed);
  }

  async run(signal: AbortSignal): Promise<void> {
    setMaxListeners(0, signal);
    await Promise.all([...this.reflectors.values()].map((reflector) => reflector.run(signal)));
  }

  isCurrent(kinds: readonly KindName[]): boolean {
    return kinds.every((kind) => this.reflectors.get(kind)?.isCurrent);
  }

  /** The version that is served, if that is known for sure. */
  versionOf(kind: KindName): string | undefined {
    const reflector = this.reflectors.get(kind);
    return reflector?.isCurrent ? reflector.version : undefined;
  }

  /** Whose share of live reads and Events a request uses. Made-up namespaces all share one. */
  tenantOf(namespace: string): string {
    const known = this.inventory.namespace(namespace);
    return known ? (this.inventory.hierarchy.ownerOf(namespace)?.name ?? namespace) : '';
  }
}
