import { LRUCache } from 'lru-cache';

/** The limits bound what made-up requests can leave here. An entry's size is the length of its JSON. */
const values = new LRUCache<string, object>({ max: 1000, maxEntrySize: 300, sizeCalculation: (_, key) => key.length });

/** Interns a small value that thousands of cached objects have in common. The result must never be changed. */
export function shared<Value>(value: Value): Value {
  if (value === undefined) return value;
  const key = JSON.stringify(value);
  if (!values.has(key)) values.set(key, value as object);
  return (values.get(key) ?? value) as Value;
}

const EMPTY: readonly never[] = [];

/** For a list that is cached. One that `flatMap` or a Set has made keeps room for 17 items. */
export function compact<Item>(list: readonly Item[]): readonly Item[] {
  return list.length === 0 ? EMPTY : list.slice();
}
