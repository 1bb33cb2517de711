import { deepStrictEqual } from 'node:assert';
import fc from 'fast-check';
import t from 'tap';
import { stackedOn } from '../../../src/policy/tenancy/naming.ts';
import { add, inventoryOf, remove } from '../../support/inventory.ts';
import { namespace, paas, paasNs, pathOf } from '../../support/objects.ts';
import { clusterOf } from './cluster.ts';

// Few names that all overlap, so that collisions, loops and orphans are the rule.
const PAAS = ['a', 'a-b', 'a-b-b'];
const PARTS = ['b', 'c', 'b-b', 'b-c'];
const NAMESPACES = [...new Set(PAAS.flatMap((name) => [name, ...PARTS.map((part) => `${name}-${part}`)]))];

/** The definitions as the docs give them, by brute force over every Paas and namespace. */
function naiveModel(objects) {
  const ofKind = (kind: string) => objects.filter((object) => object.kind === kind);
  const holderOf = (name: string) =>
    ofKind('Namespace').find((ns) => ns.metadata.name === name)?.metadata.ownerReferences?.[0].name;
  const belongs = (p: string, ns: string, claims: string[], rivals: string[]) =>
    claims.includes(`${p} ${ns}`) &&
    (holderOf(ns) ? holderOf(ns) === p : !PAAS.some((q) => q !== p && rivals.includes(`${q} ${ns}`)));

  function claimsGiven(rivals: string[]) {
    const claims: string[] = [];
    for (const { apiVersion, metadata, spec } of ofKind('Paas')) {
      const p = metadata.name;
      const isOld = apiVersion.endsWith('1');
      if (isOld || holderOf(p) === p) claims.push(`${p} ${p}`);
      for (const part of isOld ? spec.namespaces : Object.keys(spec.namespaces)) claims.push(`${p} ${p}-${part}`);
      for (let round = 0; round <= PARTS.length; round++) {
        for (const { metadata: at } of ofKind('PaasNS'))
          if (belongs(p, at.namespace, claims, rivals)) claims.push(`${p} ${p}-${at.name}`);
      }
    }
    return claims;
  }
  let sure: string[] = [];
  for (let round = 0; round < 6; round++) sure = claimsGiven(claimsGiven(sure));
  const possible = claimsGiven(sure);
  return (ns: string) => ({
    owner: PAAS.find((p) => belongs(p, ns, sure, possible)),
    claimants: PAAS.filter((p) => possible.includes(`${p} ${ns}`)),
  });
}

const pick = (values: string[]) => fc.constantFrom(...values);
const anyObject = fc.oneof(
  {
    weight: 2,
    arbitrary: fc
      .tuple(pick(PAAS), fc.subarray(PARTS, { maxLength: 2 }), pick(['v1alpha1', 'v1alpha2']))
      .map(([name, namespaces, version]) => paas(name, { namespaces }, version)),
  },
  { weight: 6, arbitrary: fc.tuple(pick(NAMESPACES), pick(PARTS)).map((place) => paasNs(place.join('/'))) },
  {
    weight: 1,
    arbitrary: fc.tuple(pick(NAMESPACES), fc.option(pick(PAAS), { nil: undefined })).map((args) => namespace(...args)),
  },
);
const step = fc.record({
  object: anyObject,
  deletes: fc.option(fc.nat(), { freq: 2 }),
  asks: fc.shuffledSubarray(NAMESPACES),
});

t.test('the index agrees with a naive model after every create and delete', async (t) => {
  const seen = { owned: 0, contested: 0 };
  const property = fc.property(fc.array(step, { minLength: 10, maxLength: 50, size: 'max' }), (steps) => {
    const inventory = inventoryOf();
    const stored = new Map();
    const keyOf = (object) => pathOf(object).replace(/v1alpha\d/, '');
    for (const { object, deletes, asks } of steps) {
      const victim = deletes !== null && deletes % 2 === 1 && [...stored.values()][(deletes >> 1) % stored.size];
      if (victim) stored.delete(keyOf(victim));
      else stored.set(keyOf(object), object);
      (victim ? remove : add)(inventory, victim || object);

      const expected = naiveModel([...stored.values()]);
      for (const name of asks) {
        const answer = {
          owner: inventory.hierarchy.ownerOf(name)?.name,
          claimants: inventory.hierarchy.claimantsOf(name),
        };
        deepStrictEqual({ name, ...answer }, { name, ...expected(name) });
        const [p, base] = [PAAS.findLast((prefix) => `${asks[0]}-`.startsWith(`${prefix}-`)), asks[0]];
        deepStrictEqual(inventory.hierarchy.isStackedOn(p, name, base), stackedOn(p, [base], inventory).has(name));
        if (answer.owner) seen.owned++;
        if (answer.claimants.length > 1) seen.contested++;
      }
    }
  });
  fc.assert(property, { seed: 20270102, numRuns: 200 });
  t.ok(seen.owned > 1000 && seen.contested > 300, 'the cases were worth the trouble', seen);
});

t.test('two Paas that undercut each other in a circle both get nothing', async (t) => {
  const { hierarchy } = clusterOf('a:b-x a-b:y a-b-x/b-y a-b-y/x');
  t.strictSame([hierarchy.ownerOf('a-b-x'), hierarchy.ownerOf('a-b-y')], [undefined, undefined]);
  t.equal(
    clusterOf('a:b-x a-b:y a-b-x/b-y a-b-y/x a-b-x=a').hierarchy.ownerOf('a-b-x')?.name,
    'a',
    'until a holder decides',
  );
});

t.test('a stack may be deeper than the call stack', async (t) => {
  const chain = Array.from({ length: 20_000 }, (_, level) => `a-n${level}/n${level + 1}`).join(' ');
  const { hierarchy, submit } = clusterOf(`a:n0 ${chain}`);
  t.equal(hierarchy.ownerOf('a-n20000')?.name, 'a');
  t.match(submit('a-n20000/n1').violations, [{ rule: 'paasns-loop' }]);
});
