import { type Call, type Client, hasStatus } from '../../kube/client.ts';
import type { Kind } from '../../kube/informer.ts';
import { list, pathOf } from '../../kube/resource.ts';
import { keyOf } from '../../kube/store.ts';
import type { MutationCache } from './mutation-cache.ts';
import type { Stored } from './objects.ts';

export interface Patch {
  metadata?: object;
  spec?: object;
  status?: object;
  data?: object;
}

export interface CallOptions {
  signal: AbortSignal;
  /** Called whenever a call has ended. */
  onAnswer?: () => void;
}

/**
 * Calls on one kind, whose answers go into the cache. Each write is conditional on the revision that its caller saw.
 * If that was outdated, it resolves to false, and the cache has a later one.
 */
export class Api<Item extends Stored> {
  constructor(
    private readonly client: Client,
    private readonly kind: Kind<Item>,
    private readonly cache: MutationCache<Item>,
    private readonly options: CallOptions,
  ) {}

  async get(where: { namespace: string; name: string }): Promise<Item | undefined> {
    const cached = this.cache.get(keyOf(where));
    try {
      return await this.call(pathOf(this.kind, 'v1', where), {});
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      if (cached) this.cache.delete(cached);
      return undefined;
    }
  }

  async list(labelSelector: string): Promise<Item[]> {
    const items: Item[] = [];
    await list(this.client, { ...this.kind, selectors: { labelSelector } }, this.options, (objects: unknown[]) => {
      for (const object of objects) items.push(this.keep(object));
    });
    this.options.onAnswer?.();
    return items;
  }

  async create(object: Patch & { metadata: { namespace: string; name: string } }): Promise<boolean> {
    const { namespace, name } = object.metadata;
    try {
      await this.call(pathOf(this.kind, 'v1', { namespace }), { method: 'POST', body: object });
      return true;
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      await this.get({ namespace, name });
      return false;
    }
  }

  /** A patch with a `status` goes to that subresource, which takes labels and annotations too. */
  patch(item: Item, patch: Patch): Promise<boolean> {
    const path = pathOf(this.kind, 'v1', item) + (patch.status ? '/status' : '');
    const body = { ...patch, metadata: { ...patch.metadata, resourceVersion: String(item.revision) } };
    return this.replacing(item, this.call(path, { method: 'PATCH', body }));
  }

  async delete(item: Item): Promise<boolean> {
    const body = { preconditions: { resourceVersion: String(item.revision) } };
    const call = { method: 'DELETE', body, signal: this.options.signal } as const;
    const isDeleted = await this.replacing(item, this.client.call(pathOf(this.kind, 'v1', item), call));
    if (isDeleted) this.cache.delete(item);
    return isDeleted;
  }

  private async replacing(item: Item, write: Promise<unknown>): Promise<boolean> {
    try {
      await write;
      return true;
    } catch (error) {
      if (!hasStatus(error, 404, 409)) throw error;
      if (this.cache.get(keyOf(item))?.revision === item.revision) await this.get(item);
      return false;
    }
  }

  private async call(path: string, call: Call): Promise<Item> {
    const { signal, onAnswer } = this.options;
    return this.keep(await this.client.call(path, { ...call, signal }).finally(onAnswer));
  }

  private keep(object: unknown): Item {
    const item = this.kind.read(object as never);
    this.cache.add(item);
    return item;
  }
}
