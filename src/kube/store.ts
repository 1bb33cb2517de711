import { isDeepStrictEqual } from 'node:util';

export interface Named {
  name: string;
  namespace?: string;
}

export function keyOf({ name, namespace }: Named): string {
  return namespace === undefined ? name : `${namespace}/${name}`;
}

export type StoreEvent<Item> = { type: 'added' | 'deleted'; item: Item } | { type: 'modified'; item: Item; old: Item };

/** Objects of one kind, by key and by any number of index terms. */
export class Store<Item extends Named> {
  private readonly handlers: ((event: StoreEvent<Item>) => void)[] = [];
  private readonly items = new Map<string, Item>();
  /** Most terms have one item, and an array for each would double the index. */
  private readonly index = new Map<string, Item | Item[]>();

  constructor(private readonly termsOf: (item: Item) => string[] = () => []) {}

  get size(): number {
    return this.items.size;
  }

  /** `handler` is called after each change of the store. It must be quick, and must not throw. */
  subscribe(handler: (event: StoreEvent<Item>) => void): void {
    this.handlers.push(handler);
  }

  get(key: string): Item | undefined {
    return this.items.get(key);
  }

  /** The items with this index term. The array is the store's own, and changes with it. */
  find(term: string): readonly Item[] {
    const found = this.index.get(term) ?? [];
    return Array.isArray(found) ? found : [found];
  }

  values(): Item[] {
    return [...this.items.values()];
  }

  /** Most updates leave the few fields that are kept alone, and are no change. Returns the item as it is kept. */
  set(item: Item): Item {
    const key = keyOf(item);
    const old = this.items.get(key);
    if (old && isDeepStrictEqual(old, item)) return old;
    if (old) this.unindex(old);
    this.items.set(key, item);
    for (const term of this.termsOf(item)) {
      const others = this.index.get(term);
      if (Array.isArray(others)) others.push(item);
      else this.index.set(term, others ? [others, item] : item);
    }
    for (const handler of this.handlers) handler(old ? { type: 'modified', item, old } : { type: 'added', item });
    return item;
  }

  delete(item: Named): void {
    const key = keyOf(item);
    const old = this.items.get(key);
    if (!old) return;
    this.items.delete(key);
    this.unindex(old);
    for (const handler of this.handlers) handler({ type: 'deleted', item: old });
  }

  /** Drops every other item. */
  retain(kept: ReadonlySet<Item>): void {
    for (const item of this.items.values()) if (!kept.has(item)) this.delete(item);
  }

  private unindex(item: Item): void {
    for (const term of this.termsOf(item)) {
      const found = this.index.get(term);
      if (Array.isArray(found) && found.length > 1) found.splice(found.indexOf(item), 1);
      else this.index.delete(term);
    }
  }
}
