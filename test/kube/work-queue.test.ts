import { setImmediate as turn } from 'node:timers/promises';
import t from 'tap';
import { WorkQueue } from '../../src/kube/work-queue.ts';
import { eventually } from '../support/processes.ts';

function setUp(work: (key: string, queue: WorkQueue, attempt: number) => unknown, workers = 2) {
  const [started, failed] = [[], []];
  const running = new Set();
  let mostAtOnce = 0;
  const queue = new WorkQueue({
    workers,
    async reconcile(key) {
      if (running.has(key)) t.fail(`${key} runs twice at once`);
      mostAtOnce = Math.max(mostAtOnce, running.add(key).size);
      started.push(key);
      await turn();
      running.delete(key);
      await work(key, queue, started.filter((other) => other === key).length);
    },
    onFailure: (key) => failed.push(key),
  });
  return { queue, started, failed, mostAtOnce: () => mostAtOnce, idle: () => eventually(() => queue.depth === 0) };
}

t.test('keys that wait are merged, and one that is added while it runs runs again', async (t) => {
  const { queue, started, mostAtOnce, idle } = setUp(
    (key, queue, attempt) => attempt === 1 && key === 'a' && queue.add('a'),
  );
  for (const key of 'abcabcd') queue.add(key);
  await turn();
  t.strictSame(started, [], 'nothing runs before the start');
  queue.start();
  await idle();
  t.strictSame([started.join(''), mostAtOnce()], ['abcda', 2]);
});

t.test('a key that fails comes back, and holds up no other', async (t) => {
  const { queue, started, failed, idle } = setUp((key, _queue, attempt) => {
    if (key === 'a' && attempt < 3) throw new Error('not yet');
  }, 1);
  queue.start();
  for (const key of 'abc') queue.add(key);
  await idle();
  t.strictSame([started.join(''), failed.join('')], ['abcaa', 'aa']);
});

t.test('a stop waits for what runs, and starts no more', async (t) => {
  const done = [];
  const { queue } = setUp((key) => done.push(key));
  for (const key of 'abc') queue.add(key);
  queue.start();
  await queue.stop();
  await turn();
  t.strictSame(done, ['a', 'b']);
});
