import pMap from 'p-map';

/** Enough calls to hide the latency of the API server or etcd, and too few to crowd out their other clients. */
const CONCURRENCY = 16;

/** Maps items side by side, and starts no more after a failure. */
export function mapAll<Item, Result>(items: Iterable<Item>, map: (item: Item) => Promise<Result>): Promise<Result[]> {
  return pMap(items, map, { concurrency: CONCURRENCY });
}

/**
 * Acts on all items side by side, also after one has failed, and then throws the first failure.
 * Resolves to false if any action resolved to false.
 */
export async function forAll<Item>(items: Iterable<Item>, act: (item: Item) => Promise<unknown>): Promise<boolean> {
  const results = await pMap(items, act, { concurrency: CONCURRENCY, stopOnError: false }).catch((error: unknown) => {
    throw (error as AggregateError).errors[0];
  });
  return !results.includes(false);
}
