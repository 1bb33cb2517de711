import t from 'tap';
import { msUntil } from '../../src/common/timing.ts';

t.test('a deadline that has passed leaves no time, rather than less than none', async (t) => {
  t.equal(msUntil(performance.now() - 36.1), 0);
  t.ok(msUntil(performance.now() + 3_600_000) > 0);
});
