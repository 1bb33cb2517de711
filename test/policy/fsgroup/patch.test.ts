import { deepStrictEqual } from 'node:assert';
import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import t from 'tap';
import { pod } from '../../support/objects.ts';
import { bound, decide } from './facts.ts';

const some = (model) => fc.record(model, { requiredKeys: [] });
const identity = {
  runAsUser: fc.constantFrom(0, 1000),
  runAsGroup: fc.constantFrom(0, 44),
  runAsNonRoot: fc.boolean(),
};
const anyVolume = fc.constantFrom<unknown>(
  'fresh',
  'fresh',
  'annotated',
  'annotated',
  'other',
  'hands-off',
  'old',
  'share',
  'lost',
  { emptyDir: {} },
  { secret: { defaultMode: 0o400 } },
  { csi: { driver: 'file.test' } },
);
const anyPod = fc
  .record({
    volumes: fc.array(anyVolume, { maxLength: 3 }),
    securityContext: fc.option(
      some({
        ...identity,
        fsGroup: fc.constantFrom(undefined, undefined, 0, 3000),
        fsGroupChangePolicy: fc.constant('Always'),
      }),
    ),
    container: some({ securityContext: some(identity) }),
    metadata: fc.option(
      some({
        labels: some({ 'paasgate.io/inject': fc.constantFrom('always', 'always', 'never') }),
        annotations: some({
          'a/b~c': fc.string(),
          'paasgate.io/fs-group-reason': fc.constantFrom('stale', 'injected: fsGroup 3000, x'),
        }),
      }),
    ),
  })
  .map(({ volumes, securityContext, container, metadata }) => {
    const object = pod('ns/app', volumes, { securityContext: securityContext ?? undefined, container });
    return JSON.parse(JSON.stringify({ ...object, metadata: metadata ?? undefined }));
  });

t.test('each patch applies, overwrites nothing of the Pod, and a second call changes nothing', async (t) => {
  const claims = [bound('other', { group: 1 }), bound('hands-off', { group: 'none' })];
  const outcomes = new Set();
  const property = fc.property(anyPod, (original) => {
    const given = structuredClone(original);
    const { patch, outcome } = decide(given, claims);
    outcomes.add(outcome);
    deepStrictEqual(given, original);
    const patched = jsonPatch.applyPatch(given, JSON.parse(JSON.stringify(patch)), true).newDocument;
    const overwritten = jsonPatch
      .compare(original, patched)
      .filter(({ op, path }) => op !== 'add' && !path.includes('/paasgate.io~1'));
    deepStrictEqual(overwritten, []);
    deepStrictEqual(decide(patched, claims).patch, []);
  });
  fc.assert(property, { seed: 20270102, numRuns: 3000 });
  t.equal(outcomes.size, 10, 'every row was met', { outcomes });
});
