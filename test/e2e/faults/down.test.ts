// What the shipped webhook configurations let through while no paasgate answers.
import t from 'tap';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds, removePaasCrds } from '../../support/crds.ts';
import * as objects from '../../support/objects.ts';
import { freePort } from '../../support/processes.ts';
import { create, register } from '../../support/webhook.ts';

const { collectionOf, pathOf, pod } = objects;
const cluster = await startCluster();
t.teardown(cluster.stop);
const nowhere = { url: `https://127.0.0.1:${await freePort()}`, tls: cluster.admin };
const metadata = { finalizers: ['test.paasgate.io/hold'] };

async function outcomeOf(method: string, path: string, body?: object) {
  const answer = await cluster.request(method, path, body);
  if (answer.status < 300) return 'passes';
  return answer.body.message.includes('failed calling webhook "tenancy.paasgate.io"') ? 'waits' : answer.body.message;
}

for (const version of ['v1alpha1', 'v1alpha2']) {
  t.test(version, async (t) => {
    const isOld = version === 'v1alpha1';
    const paas = (name: string, spec = {}) => objects.paas(name, { metadata, ...spec }, version);
    const many = Array.from({ length: 2000 }, (_, index) => `n${index}`);
    const bare = { ...paas('bare'), spec: { requestor: 'team', quota: {} } };
    const full = paas('full', { namespaces: ['a', 'b'], capabilities: ['argocd', 'sso'] });
    const huge = paas('huge', { namespaces: many, capabilities: many.slice(0, 1000) });
    const child = objects.paasNs('default/child', isOld ? { paas: 'full' } : undefined, version);
    if (!isOld) delete child.spec;
    Object.assign(child.metadata, metadata);
    const stored = [bare, full, huge, child];

    await installPaasCrds(cluster, version);
    await register(cluster, nowhere, () => ({ failurePolicy: 'Ignore' }));
    await create(cluster, ...stored);
    await register(cluster, nowhere);

    const names = (...list: string[]) => paas('x', { namespaces: list }).spec.namespaces;
    const renamed = (list: string[]) => (isOld ? [...list.slice(1), 'new'] : { [list[0]]: null, new: {} });
    for (const [expected, what, object, spec] of [
      ['passes', "a Go client's empty fields", bare, { namespaces: names(), capabilities: {}, groups: {} }],
      ['passes', 'empty fields in a capability', full, { capabilities: { argocd: { quota: {} } } }],
      ['passes', 'empty fields in a namespace', full, { namespaces: isOld ? ['a', 'b'] : { a: { groups: [] } } }],
      ['passes', "a Go client's empty fields", child, { groups: [] }],
      ['passes', 'a new quota', full, { quota: { cpu: '1' } }],
      ['passes', 'a new quota', huge, { quota: { cpu: '1' } }],
      ['waits', 'a first namespace', bare, { namespaces: names('new') }],
      ['waits', 'a first capability', bare, { capabilities: { argocd: isOld ? { enabled: true } : {} } }],
      ['waits', 'a renamed namespace', full, { namespaces: renamed(['a', 'b']) }],
      ['waits', 'a renamed namespace', huge, { namespaces: renamed(many) }],
      ['waits', 'no namespaces', full, { namespaces: null }],
      ['waits', 'no capabilities', full, { capabilities: null }],
      ['waits', 'a swapped capability', full, { capabilities: { sso: null, tekton: isOld ? { enabled: true } : {} } }],
      ...(isOld ? [['waits', 'a disabled capability', full, { capabilities: { sso: { enabled: false } } }]] : []),
      ['waits', 'a group', child, { groups: ['dev'] }],
      ['waits', 'another Paas', child, { paas: 'other' }],
    ]) {
      const outcome = await outcomeOf('PATCH', `${pathOf(object)}?dryRun=All`, { spec });
      t.equal(outcome, expected, `${object.metadata.name}: ${what} ${expected}`);
    }
    t.equal(await outcomeOf('POST', collectionOf(bare), paas('new')), 'waits', 'a new Paas waits');

    for (const object of stored) {
      const path = pathOf(object);
      const outcomes = [
        await outcomeOf('PATCH', path, { metadata: { finalizers: [...metadata.finalizers, 'test.paasgate.io/more'] } }),
        await outcomeOf('PATCH', `${path}/status`, { status: {} }),
        await outcomeOf('DELETE', path),
        await outcomeOf('PATCH', path, { metadata: { finalizers: null } }),
      ];
      t.strictSame(new Set(outcomes), new Set(['passes']), `${object.metadata.name}: the operator's work goes on`);
      t.equal((await cluster.request('GET', path)).status, 404);
    }
    await removePaasCrds(cluster);
  });
}

t.test("Pods are admitted, so paasgate's own can start", async (t) => {
  const [stored] = await create(cluster, pod('default/app', ['data']));
  t.equal(stored.spec.securityContext.fsGroup, undefined);
});
