import pMap from 'p-map';

const CONCURRENCY = 16;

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
