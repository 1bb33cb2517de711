import t from 'tap';
import { readChange } from '../../../src/policy/tenancy/change.ts';
import {
  compact,
  conflictsIn,
  formatLedger,
  KEPT_MS,
  keysToWrite,
  mergeLedger,
  RESERVED_MS,
} from '../../../src/policy/tenancy/ledger.ts';
import { contestableClaimsOf } from '../../../src/policy/tenancy/new-claims.ts';
import { objectsOf, clusterOf } from './cluster.ts';

const NOW = 1_800_000_000_000;
const entries = (length: number, paas: string, time: number) =>
  Array.from({ length }, (_, index) => [`${paas}/${String(index).padStart(62 - paas.length, 'n')}`, time] as const);

t.test('which claims are reserved', async (t) => {
  for (const [name, cluster, submitted, old, expected, version] of [
    ['none that has one reading', 'a:x', 'a-x/y', '', []],
    ['a hyphen in the name', 'a:x', 'a-x/b-c', '', ['a-b-c: a-b']],
    ['a hyphen in the Paas', 'a-b:x', 'a-b-x/c', '', ['a-b-c: a']],
    ['under 1.x, a system namespace is a rival', 'a:x', 'a-x/y', '', ['a-y: a-y'], 'v1alpha1'],
    ["but not for the operator's own PaasNS", 'a:x', 'a/x', '', [], 'v1alpha1'],
    ['only the new names of a Paas', 'a:b-c', 'a:b-c,b-d,e', 'a:b-c', ['a-b-d: a-b']],
    ['none on an update of a PaasNS', 'a:x', 'a-x/b-c', 'a-x/b-c', []],
    ['those of revived orphans', 'a:x a-y/z a-z/b-c', 'a-x/y', '', ['a-b-c: a-b']],
    ['but not the stack of a PaasNS that is moved', 'a:x,w a-w/y a-y/b-c', 'a-x/y', '', []],
  ] as const) {
    const [object, oldObject] = objectsOf(`${submitted} ${old}`, version);
    const request = { operation: old ? 'UPDATE' : 'CREATE', namespace: object.metadata.namespace, object, oldObject };
    const claims = contestableClaimsOf(
      readChange(object.kind, request),
      clusterOf(objectsOf(cluster, version)).hierarchy,
    );
    t.strictSame(
      claims.map(({ namespace, rivals }) => `${namespace}: ${rivals}`),
      expected,
      name,
    );
  }
});

t.test('an entry reserves its name, then calls for a look, and then is gone', async (t) => {
  const claim = { paas: 'a', namespace: 'a-b-c', path: [], rivals: ['a-b'] };
  const statesOf = (key: string) =>
    [0, RESERVED_MS, KEPT_MS].map((age) => conflictsIn(new Map([[key, NOW - age]]), [claim], NOW)[0]?.state);
  t.strictSame(statesOf('a-b/c'), ['reserved', 'expired', undefined]);
  t.strictSame(statesOf('a-b/*'), ['busy', 'expired', undefined]);
  for (const key of ['a/b-c', 'a-b/d', 'a-d/*']) t.strictSame(statesOf(key), [undefined, undefined, undefined], key);
});

t.test('an expired entry tells where to look, unless there are too many places', async (t) => {
  function homesAfter(homes: string[]) {
    const claims = homes.map((home, i) => ({ paas: 'a', namespace: `a-b-n${i}`, home, path: [], rivals: ['a-b'] }));
    const ledger = new Map(keysToWrite(new Map(), claims, NOW).map((key) => [key, NOW]));
    compact(ledger, NOW + RESERVED_MS);
    const claim = { paas: 'a-b', namespace: 'a-b-n0', path: [], rivals: ['a'] };
    return conflictsIn(ledger, [claim], NOW + RESERVED_MS)[0].homes;
  }
  t.strictSame(homesAfter(['a-x', 'a', 'a-x']), ['a-x', 'a']);
  t.strictSame(homesAfter(Array(500).fill('a-x')), ['a-x'], 'also once the names are folded');
  t.equal(homesAfter(Array.from({ length: 17 }, (_, i) => `a-x${i}`)), undefined);
});

t.test('a ledger stays small', async (t) => {
  const compacted = (...lists) => {
    const ledger = new Map(lists.flat());
    compact(ledger, NOW);
    return ledger;
  };
  const quiet = entries(1, 'a-q', NOW);
  t.strictSame([...compacted(entries(9, 'a', NOW - KEPT_MS), quiet)], quiet);
  t.strictSame([...compacted(quiet, entries(500, 'a', NOW - RESERVED_MS))], [...quiet, ['a/*', NOW - RESERVED_MS]]);
  t.strictSame(
    [...compacted(quiet, entries(50_000, 'a', NOW))],
    [...quiet, ['a/*', NOW]],
    'at the cost of the largest',
  );
  const full = compacted(entries(2500, 'a', NOW));
  t.equal(full.size, 2500);
  t.ok(formatLedger(full).length < 250_000, 'the fullest one fits in an annotation');
  t.strictSame(mergeLedger(`not an entry\n${formatLedger(full)}`, new Map()), full);
});
