import { setImmediate as turn } from 'node:timers/promises';
import t from 'tap';
import { ReadQueue } from '../../src/kube/read-queue.ts';

const ONE_AT_A_TIME = { running: 1, burst: 1000, perSecond: 1000 };

function setUp(...limits) {
  const queue = new ReadQueue(...limits);
  const started: string[] = [];
  const read = (tenant: string, key: string, deadline = performance.now() + 60_000) =>
    queue.read(tenant, { key, cost: 1, deadline, run: () => turn(started.push(key)) });
  return { started, read };
}

t.test('a thousand requests for one key share a read, but never one that began before them', async (t) => {
  const { read } = setUp();
  const [first, ...others] = await Promise.all(Array.from({ length: 1000 }, () => read('a', 'key')));
  t.strictSame([first, new Set(others)], [1, new Set([2])]);
});

t.test('a tenant does not wait behind the queue of another', async (t) => {
  const { started, read } = setUp(ONE_AT_A_TIME, ONE_AT_A_TIME);
  await Promise.all([
    ...Array.from({ length: 100 }, (_, index) => read('loud', `loud${index}`)),
    read('quiet', 'quiet'),
  ]);
  t.ok(started.indexOf('quiet') <= 2);
});

t.test('a request with no time left starts no read', async (t) => {
  const { started, read } = setUp();
  await t.rejects(read('a', 'key', performance.now()), /too many requests/);
  t.strictSame(started, []);
});
