import { keyOf, Store } from '../../kube/store.ts';
import type { Stored } from './objects.ts';

/** An answer that the watch never confirms was of an object that had been deleted by the time it arrived. */
const CONFIRM_MS = 5000;

/** An informer's store, overlaid with the answers to our own calls until its watch has caught up with them. */
export class MutationCache<Item extends Stored> {
  readonly watched: Store<Item>;
  private readonly answered: Store<Item>;

  constructor(termsOf: (item: Item) => string[]) {
    this.watched = new Store(termsOf);
    this.answered = new Store(termsOf);
    this.watched.subscribe(({ type, item }) => {
      const answer = this.answered.get(keyOf(item));
      const isOvertaken = type === 'deleted' ? answer?.uid === item.uid : answer && answer.revision <= item.revision;
      if (isOvertaken) this.answered.delete(item);
    });
  }

  /** `handler` is called with each item that may have changed, and with what it was before. */
  subscribe(handler: (item: Item) => void): void {
    for (const store of [this.watched, this.answered]) {
      store.subscribe((event) => {
        if (event.type === 'modified') handler(event.old);
        handler(event.item);
      });
    }
  }

  get(key: string): Item | undefined {
    return this.answered.get(key) ?? this.watched.get(key);
  }

  find(term: string): Item[] {
    const watched = this.watched.find(term).filter((item) => !this.answered.get(keyOf(item)));
    return [...watched, ...this.answered.find(term)];
  }

  add(item: Item): void {
    const key = keyOf(item);
    if (item.revision <= (this.get(key)?.revision ?? 0n)) return;
    this.answered.set(item);
    const { revision } = item;
    setTimeout(() => {
      const answer = this.answered.get(key);
      if (answer?.revision === revision) this.answered.delete(answer);
    }, CONFIRM_MS).unref();
  }

  delete(item: Item): void {
    for (const store of [this.watched, this.answered]) if (store.get(keyOf(item))?.uid === item.uid) store.delete(item);
  }
}
