import fc from 'fast-check';
import t from 'tap';
import { above, amountOf, formatAmounts, largest, parseAmounts, sum } from '../../../src/policy/quota/amounts.ts';
import { describeShortage, planLoans } from '../../../src/policy/quota/loans.ts';
import { freeOf, grantsFor, shrunk } from '../../../src/policy/quota/pool.ts';
import { planSpread } from '../../../src/policy/quota/spread.ts';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 300);

/** Each member is `used/slice`, in pods. */
function poolOf(total: number, ...members: string[]) {
  return {
    total: parseAmounts(`pods=${total}`),
    grants: new Map(),
    members: members.map((text, index) => {
      const [used, slice] = text.split('/').map((count) => parseAmounts(`pods=${count}`));
      return { uid: `uid-${index}`, namespace: `ns-${index}`, revision: 1n, used, slice };
    }),
  };
}
const pods = (amounts) => Number(amountOf(amounts, 'pods') / 1000n);
const slicesAfter = (pool, plan) => pool.members.map((member) => pods(plan.get(member) ?? member.slice));
const wants = (member, count) => ({ member, wanted: parseAmounts(`pods=${count}`) });

t.test('slack is spread', async (t) => {
  const spread = (total, ...members) => {
    const pool = poolOf(total, ...members);
    return slicesAfter(pool, planSpread(pool));
  };
  t.same(spread(10, '0/0', '0/0', '0/0'), [4, 3, 3], 'evenly over a new pool');
  t.same(spread(100, '90/90', '0/10'), [95, 5], 'on top of what is used');
  t.same(spread(100, '20/50', '0/50'), [50, 50], 'not while each has half of an even share');
  t.same(spread(10, '2/10', '0/10'), [6, 4], 'from everyone when the total is lowered');
  t.same(spread(10, '8/10', '8/10'), [0, 0], 'to nobody while more is used than there is');
  t.same(spread(10, '0/10', '6/0'), [2, 8], 'to cover what an adopted namespace uses');
  const large = poolOf(1000, ...Array(100).fill('0/10'), '0/0');
  t.equal(planSpread(large).size, 5, 'with five writes for a newcomer among 100');
});

t.test('a loan', async (t) => {
  const pool = poolOf(100, '0/20', '0/20', '0/20', '0/30', '10/10');
  const [first, second, , , full] = pool.members;
  t.same(slicesAfter(pool, planLoans(pool, [wants(full, 12)]).plan), [20, 20, 20, 14, 26], 'takes from one donor');
  t.same(slicesAfter(pool, planLoans(pool, [wants(first, 90)]).plan), [90, 0, 0, 0, 10], 'or from all');

  const both = planLoans(pool, [wants(first, 60), wants(second, 60)]);
  t.same([both.accepted.size, both.refused.size], [1, 0], 'waits if it needs what an earlier one got');

  const [shortage] = planLoans(pool, [wants(first, 91)]).refused.values();
  t.equal(
    describeShortage('Paas "a"', shortage),
    'exceeded quota: Paas "a", requested: pods=91, used: pods=10, total: pods=100; namespace ns-4 uses the most',
  );
});

t.test('a grant counts until a later revision of its quota is seen', async (t) => {
  const pool = poolOf(10, '0/2', '0/2');
  const [first, second] = pool.members;
  const granted = { ...pool, grants: grantsFor(pool, new Map([[first, parseAmounts('pods=8')]])) };
  t.equal(grantsFor(granted, new Map([[second, parseAmounts('pods=3')]])), undefined);
  t.equal(freeOf({ ...granted, members: [second] }, 'pods'), 0n, 'also if the quota has never been seen');
  t.equal(freeOf({ ...granted, members: [{ ...first, revision: 2n }, second] }, 'pods'), 6000n);
  t.equal(formatAmounts(shrunk(granted, first, parseAmounts('pods=5'))), 'pods=2', 'a shrink never raises');
});

t.test('spreading settles, leaves nothing free, and gives each half of an even share', async (t) => {
  const member = fc.tuple(fc.nat(20), fc.nat(60)).map((counts) => counts.join('/'));
  const settles = fc.property(fc.nat(2000), fc.array(member, { minLength: 1, maxLength: 30 }), (total, members) => {
    const pool = poolOf(total, ...members);
    let rounds = 0;
    for (let plan; (plan = planSpread(pool)).size > 0; rounds++) {
      if (rounds > 5) return false;
      for (const [member, slice] of plan) member.slice = slice;
    }
    const room = total - pool.members.reduce((all, { used }) => all + pods(used), 0);
    if (room < 0) return pool.members.every(({ slice }) => pods(slice) === 0);
    const least = Math.floor(room / members.length / 2);
    return freeOf(pool, 'pods') === 0n && pool.members.every(({ slice, used }) => pods(slice) - pods(used) >= least);
  });
  t.doesNotThrow(() => fc.assert(settles, { seed: 1, numRuns: RUNS }));
});

/** Stored objects with all their past revisions, so that an actor can be shown any of them. */
function clusterOf(total) {
  let revision = 1n;
  const empty = parseAmounts('cpu=0,pods=0');
  const quotas = [0, 1, 2].map((n) => [{ uid: `${n}`, namespace: `${n}`, revision, slice: empty, used: empty }]);
  const ledger = [{ revision, total, grants: new Map() }];
  const replace = (history, seen, change) =>
    history.at(-1).revision === seen.revision && history.push({ ...history.at(-1), ...change, revision: ++revision });
  const seenIn = (history, lag) => history.at(-Math.min(history.length, 1 + lag));
  return {
    quotas,
    view: (lag) => ({ ...seenIn(ledger, lag()), members: quotas.map((history) => seenIn(history, lag())) }),
    writeQuota: (seen, change) => replace(quotas[seen.uid], seen, change),
    writeLedger: (seen, grants) => replace(ledger, seen, { grants: new Map([...seen.grants, ...grants]) }),
  };
}

/** A lender if `wanted` is given, and else a reconciler. It yields before each write, and may never go on. */
function* act(cluster, lag, index, wanted) {
  const pool = cluster.view(lag);
  const borrower = pool.members[index];
  const plan = wanted ? planLoans(pool, [{ member: borrower, wanted }]).plan : planSpread(pool);
  for (const [member, target] of plan) {
    const slice = shrunk(pool, member, target);
    yield;
    if (slice) cluster.writeQuota(member, { slice });
  }
  const later = cluster.view(lag);
  const raises = new Map([...plan].filter(([member, target]) => above(target, member.slice).length > 0));
  const grants = grantsFor(later, raises);
  yield;
  if (!grants || (grants.size > 0 && !cluster.writeLedger(later, grants))) return;
  for (const [member, target] of raises) {
    yield;
    const slice = largest(member.slice, target);
    if (cluster.writeQuota(member, { slice, ...(wanted && { used: wanted }) }) && wanted) yield 'lent';
  }
}

t.test('the slices never exceed the total, in any order of writes and with copies of any age', async (t) => {
  const total = parseAmounts('cpu=12,pods=12');
  const amounts = fc.tuple(fc.nat(12), fc.nat(12)).map(([cpu, count]) => parseAmounts(`cpu=${cpu},pods=${count}`));
  const step = fc.oneof(
    { weight: 2, arbitrary: fc.record({ start: fc.nat(2), wanted: fc.option(amounts, { freq: 4 }) }) },
    { weight: 1, arbitrary: fc.record({ empty: fc.nat(2) }) },
    { weight: 12, arbitrary: fc.record({ advance: fc.nat(3) }) },
  );
  const lags = fc.array(fc.constantFrom(0, 0, 0, 0, 1, 3), { minLength: 20, maxLength: 20 });
  let loans = 0;
  const holds = fc.property(fc.array(step, { minLength: 150, maxLength: 150 }), lags, (steps, lags) => {
    const cluster = clusterOf(total);
    const actors = [];
    let reads = 0;
    return steps.every(({ start, wanted, empty, advance }) => {
      if (start !== undefined) actors.unshift(act(cluster, () => lags[reads++ % lags.length], start, wanted));
      if (empty !== undefined) cluster.writeQuota(cluster.quotas[empty].at(-1), { used: parseAmounts('cpu=0,pods=0') });
      if (actors[advance]?.next().value === 'lent') loans++;
      const slices = cluster.quotas.map((history) => history.at(-1).slice);
      return [...total].every(([resource, limit]) => sum(slices.map((slice) => amountOf(slice, resource))) <= limit);
    });
  });
  t.doesNotThrow(() => fc.assert(holds, { seed: 1, numRuns: RUNS }));
  t.ok(loans > RUNS / 2, `${loans} loans went through`);
});
