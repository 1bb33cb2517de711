import { setImmediate as turn, setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { UnavailableError } from '../../src/common/errors.ts';
import { FairQueue } from '../../src/kube/fair-queue.ts';

function setUp(seats?: number) {
  const queue = new FairQueue(seats);
  const started: string[] = [];
  const read = (tenant: string, key: string, deadline = performance.now() + 60_000) =>
    queue.run({ tenant, deadline }, () => turn(started.push(key)), key);
  return { queue, started, read };
}

t.test('a thousand tenants share a read of one key, but never one that began before they asked', async (t) => {
  const { read } = setUp();
  const first = read('a', 'key');
  await turn();
  const others = await Promise.all(Array.from({ length: 1000 }, (_, index) => read(`t${index}`, 'key')));
  t.strictSame([await first, new Set(others)], [1, new Set([2])]);
});

t.test('calls that hang take half of the seats, and one that runs out of time behind them never starts', async (t) => {
  const { queue, started, read } = setUp(8);
  const hanging = [];
  const asker = { tenant: 'loud', deadline: performance.now() + 60_000 };
  for (let call = 0; call < 4; call++) queue.run(asker, () => new Promise((resolve) => hanging.push(resolve)));
  const late = read('loud', 'late', performance.now() + 20);
  await read('quiet', 'quiet');
  await sleep(30);
  for (const resolve of hanging) resolve();
  t.type(await late.catch((error) => error), UnavailableError);
  t.strictSame(started, ['quiet']);
});

t.test('a tenant does not wait behind the queue of another', async (t) => {
  const { started, read } = setUp(1);
  await Promise.all([
    ...Array.from({ length: 100 }, (_, index) => read('loud', `loud${index}`)),
    read('quiet', 'quiet'),
  ]);
  t.ok(started.indexOf('quiet') <= 2);
});

t.test('a request with no time left starts no read', async (t) => {
  const { started, read } = setUp();
  t.type(await read('a', 'key', performance.now()).catch((error) => error), UnavailableError);
  t.strictSame(started, []);
});
