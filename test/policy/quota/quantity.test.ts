import fc from 'fast-check';
import t from 'tap';
import { formatAmounts, parseAmounts } from '../../../src/policy/quota/amounts.ts';
import { formatQuantity, parseQuantity } from '../../../src/policy/quota/quantity.ts';
import { summarize } from '../../../src/policy/quota/summary.ts';

t.test('a quantity is read exactly, in thousandths, and rounded up as the API server does', async (t) => {
  const cases = {
    0: 0n,
    40: 40_000n,
    '+1.': 1000n,
    '.1': 100n,
    '1500m': 1500n,
    '1n': 1n,
    '1001u': 2n,
    '1.5Gi': 1_610_612_736_000n,
    '0.1Ki': 102_400n,
    '2k': 2_000_000n,
    '1E': 10n ** 21n,
    '1E3': 1_000_000n,
    '12e-3': 12n,
    '9007199254740993': 9_007_199_254_740_993_000n,
    '9223372036854775807': 9_223_372_036_854_775_807_000n,
  };
  for (const [text, amount] of Object.entries(cases)) t.equal(parseQuantity(text), amount, text);
  for (const text of ['', '.', 'Gi', '-1', '1K', '1gi', '1 Gi', '1.2.3', '1e', '8Ei', '1e99', '1e999999999', '1\n']) {
    t.equal(parseQuantity(text), undefined, JSON.stringify(text));
  }
});

t.test('an amount is written as people would', async (t) => {
  const text = 'gold.storageclass.storage.k8s.io/requests.storage=10G,limits.cpu=1500m,memory=1536Mi,pods=1024';
  t.equal(formatAmounts(parseAmounts(text.split(',').reverse().join())), text);
  t.equal(formatAmounts(parseAmounts('memory=0Gi,cpu=2000m')), 'cpu=2,memory=0');
});

t.test('what is written reads back the same', async (t) => {
  const amounts = fc.tuple(fc.bigInt(0n, 10n ** 6n), fc.constantFrom(1n, 1000n, 1000n * 2n ** 30n, 10n ** 12n));
  const roundTrips = fc.property(fc.constantFrom('cpu', 'requests.memory', 'pods'), amounts, (resource, [n, scale]) => {
    return parseQuantity(formatQuantity(resource, n * scale)) === n * scale;
  });
  t.doesNotThrow(() => fc.assert(roundTrips, { seed: 1, numRuns: 1000 }));
});

t.test('the column shows used beside total, for the three fullest resources', async (t) => {
  const usage = (total, used, capability?) => ({ capability, total: parseAmounts(total), used: parseAmounts(used) });
  t.equal(summarize([]), '');
  t.equal(summarize([usage('limits.cpu=40,pods=10', 'limits.cpu=1500m')]), 'limits.cpu: 1500m/40, pods: 0/10');
  t.equal(
    summarize([
      usage('cpu=4,pods=10,secrets=9,services=0', 'cpu=1,pods=9,secrets=1'),
      usage('pods=2', 'pods=2', 'sso'),
    ]),
    'cpu: 1/4, pods: 9/10, sso pods: 2/2, 2 more',
  );
});
