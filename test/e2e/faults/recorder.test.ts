import { pino } from 'pino';
import t from 'tap';
import { Recorder } from '../../../src/webhook/recorder.ts';

t.test('reviews whose Pods never come hold a bounded number of watches, and the newest stay', async (t) => {
  const watches = new Map<string, AbortSignal>();
  const client = {
    open(path: string, { signal }) {
      watches.set(path.split('/')[4], signal);
      return new Promise((_resolve, reject) => signal.addEventListener('abort', reject));
    },
  };
  const recorder = new Recorder({}, { client, log: pino({ enabled: false }) }, 2);
  const claims = ['a', 'b', 'c', 'd'].map((namespace) => ({ namespace, name: 'data', uid: namespace }));
  for (const claim of claims) recorder.expect(claim.namespace, [{ claim, group: 1 }], '1');
  t.strictSame(
    [...watches.keys()].filter((namespace) => !watches.get(namespace).aborted),
    ['c', 'd'],
  );
  for (const claim of claims) recorder.forget(claim);
});
