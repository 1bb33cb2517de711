// Without --client-ca-file, anyone who reaches the Service can send a review.
import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import t from 'tap';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { claim, paas, paasNs, pathOf, pod, review } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { untilReconciled } from '../../support/storage.ts';
import { create, startWebhook } from '../../support/webhook.ts';
import { createTenant, STORAGE } from '../../support/verdicts.ts';

const cluster = await startCluster();
await installPaasCrds(cluster);
await create(cluster, ...STORAGE);
await createTenant(cluster, 'team');
await create(
  cluster,
  claim('team-app/fresh', { storageClassName: 'file' }),
  claim('team-app/share', { storageClassName: 'none' }),
);
const webhook = await startWebhook(cluster);
t.teardown(() => Promise.all([webhook.stop(), cluster.stop()]));
const claimsNow = async () => (await cluster.must('GET', '/api/v1/persistentvolumeclaims')).items;
await untilReconciled(cluster, webhook);
const claimsBefore = await claimsNow();

const BAIT = 'Visit Evil.example\nnow';
const template = { metadata: {}, spec: claim('x/x', { storageClassName: 'file' }).spec };
const child = paasNs('team-app/child', { paas: 'team', groups: ['dev'] });
const parent = paas('team', { namespaces: ['app', 'more'], capabilities: ['argocd'], groups: ['dev'] });
const ORIGINALS = [
  review(pod('team-app/app', ['data', 'fresh', { secret: { defaultMode: 0o400, items: [{ mode: 0o400 }] } }])),
  review(pod('team-app/app', ['share', { csi: { driver: 'none.test', fsType: 'ext4' } }])),
  review(pod('team-app/app', ['fresh', { ephemeral: { volumeClaimTemplate: template } }])),
  review(
    pod('team-app/app', ['data', { projected: { sources: [{ secret: {} }] } }], { securityContext: { fsGroup: 1 } }),
  ),
  review(child),
  review(child, { operation: 'UPDATE', oldObject: paasNs('team-app/child') }),
  review(child, { operation: 'DELETE', object: null, oldObject: child }),
  review(parent, { operation: 'UPDATE', oldObject: paas('team', { namespaces: ['old'] }, 'v1alpha1') }),
];
const ODD = [
  undefined,
  null,
  true,
  -1,
  2 ** 53,
  0.5,
  '',
  BAIT,
  '__proto__',
  'constructor',
  '../..',
  '\ud800',
  [],
  [null],
  [{}],
  {},
];

function placesIn(value: unknown, path: string[] = []): string[][] {
  const inner = typeof value === 'object' && value ? Object.entries(value) : [];
  return inner.flatMap(([key, child]) => [[...path, key], ...placesIn(child, [...path, key])]);
}

const mutants = fc.constantFrom(...ORIGINALS).chain((original) => {
  const edit = fc.tuple(
    fc.constantFrom(...placesIn(original.request)),
    fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...ODD) }, fc.jsonValue({ maxDepth: 2 })),
  );
  return fc.array(edit, { minLength: 1, maxLength: 2 }).map((edits) => {
    const mutant = JSON.parse(JSON.stringify(original));
    for (const [path, value] of edits) {
      const holder = path.slice(0, -1).reduce((node, key) => node?.[key], mutant.request);
      if (typeof holder === 'object' && holder) holder[path.at(-1)] = structuredClone(value);
    }
    return {
      route: original.request.resource.resource === 'pods' ? '/mutate' : '/validate',
      text: JSON.stringify(mutant),
    };
  });
});

t.test('a mutated review gets a verdict or a 400', async (t) => {
  const seen = new Set();
  const queue = fc.sample(mutants, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 1500) });
  const senders = Array.from({ length: 20 }, async () => {
    for (let next; (next = queue.pop());) {
      const { status, body } = await webhook.post(`${next.route}?timeout=1s`, next.text);
      const { request } = JSON.parse(next.text);
      if (status !== 400 && body.response?.uid !== request.uid) t.fail(`${status} for ${next.text}`);
      if (next.route === '/mutate' && body.response?.allowed === false) t.fail(`denied a Pod: ${next.text}`);
      if (body.response?.patch) jsonPatch.applyPatch(request.object, JSON.parse(atob(body.response.patch)), true);
      seen.add(
        status === 400 ? 'refused' : body.response.patch ? 'patched' : body.response.allowed ? 'allowed' : 'denied',
      );
    }
  });
  await Promise.all(senders);
  t.strictSame([...seen].sort(), ['allowed', 'denied', 'patched', 'refused']);
  t.strictSame(
    webhook.logs().filter(({ level }) => level === 'error'),
    [],
    'and never an internal error',
  );
});

t.test('no made-up review changes a claim', async (t) => {
  const forged = await webhook.post('/mutate', review(pod('team-app/app', ['fresh'])));
  t.match(
    atob(forged.body.response.patch),
    /"path":"[^"]*fsGroup"/,
    'a made-up Pod would give a claim its first group',
  );
  await create(cluster, pod('team-app/rootly', ['fresh'], { securityContext: {} }));
  const [marker] = await create(cluster, claim('team-app/marker', { storageClassName: 'file' }));
  const real = pod('team-app/marker', ['marker']);
  const { response } = (await webhook.post('/mutate', review(real))).body;
  await create(cluster, jsonPatch.applyPatch(real, JSON.parse(atob(response.patch))).newDocument);
  await untilReconciled(cluster, webhook);
  t.ok((await cluster.must('GET', pathOf(marker))).metadata.annotations, 'a stored Pod does');
  t.strictSame(
    (await claimsNow()).filter(({ metadata }) => metadata.name !== 'marker'),
    claimsBefore,
  );
});

t.test("a caller's text reaches no Event and no metric", async (t) => {
  await createTenant(cluster, 'bait');
  await create(cluster, claim('bait-app/share', { storageClassName: 'none' }));
  const container = { name: BAIT, volumeMounts: [{ name: BAIT }] };
  const volumes = [{ name: BAIT, persistentVolumeClaim: { claimName: 'share' } }];
  await webhook.post('/validate', review(paasNs(`bait-app/${BAIT}`)));
  await webhook.post(
    '/validate',
    review({ ...paasNs('bait-app/x', { paas: BAIT, groups: [BAIT] }), apiVersion: `cpet.belastingdienst.nl/${BAIT}` }),
  );
  await webhook.post('/validate', review(paasNs('bait-app/y', { paas: BAIT, groups: [BAIT] })));
  await webhook.post('/mutate', review(pod(`bait-app/${BAIT}`, [], { container, volumes })));
  const eventsNow = async () => (await cluster.must('GET', '/api/v1/events')).items;
  await eventually(async () => {
    const subjects = (await eventsNow()).map(
      ({ involvedObject }) => `${involvedObject.namespace}/${involvedObject.name}`,
    );
    return subjects.includes('bait-app/y') && subjects.includes('bait-app/share');
  });
  t.strictSame(
    (await eventsNow()).filter((event) => /evil/i.test(JSON.stringify(event))),
    [],
  );
  t.notMatch(await (await webhook.status('/metrics')).text(), /evil|team|bait/i);
});
