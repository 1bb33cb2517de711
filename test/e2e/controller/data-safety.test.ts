// The ways in which other tools have lost their users' volumes. No webhook runs here, so nothing warns or denies.
import t from 'tap';
import { startApiProxy } from '../../support/api-proxy.ts';
import { controllerKubeconfig, startController } from '../../support/controller.ts';
import { NEEDS_CONTROLLERS } from '../../support/controllers.ts';
import { installPaasCrds, removePaasCrds, standInCrd } from '../../support/crds.ts';
import { claim, collectionOf, GROUP, namespace, paasConfig, paasNs, pathOf } from '../../support/objects.ts';
import { startPlainCluster } from '../../support/platform.ts';
import { eventually } from '../../support/processes.ts';
import { create } from '../../support/webhook.ts';
import { becomes, HOLDER, observe, PATIENCE_MS, RBAC, RELEASED, subjectsOf, team, untilIdle } from './support.ts';

const PARTS = ['namespaces', 'paas', 'paasns'];
const ORDERS = PARTS.flatMap((first) => {
  const others = PARTS.filter((part) => part !== first);
  return [others, others.toReversed()].map((rest) => [first, ...rest]);
});

const SNAPSHOT = { apiVersion: 'snapshot.storage.k8s.io/v1', kind: 'VolumeSnapshot', metadata: { name: 'nightly' } };
const SNAPSHOT_CRD = standInCrd(SNAPSHOT.apiVersion, SNAPSHOT.kind);
const snapshotsIn = (home: string) => `/apis/${SNAPSHOT.apiVersion}/namespaces/${home}/volumesnapshots`;

t.test('no data is lost', NEEDS_CONTROLLERS, async (t) => {
  const { cluster, stop } = await startPlainCluster();
  const proxy = await startApiProxy(cluster);
  const options = { kubeconfig: await controllerKubeconfig(cluster, proxy.url), flags: ['--lease-duration=600'] };
  let controller = await startController(cluster, options);
  t.teardown(() => Promise.all([controller.stop(), proxy.stop(), stop()]));
  const { accessTo, get, ready, reasonOf, stateOf } = observe(cluster);
  const statesOf = (...names: string[]) => Promise.all(names.map(stateOf));
  const isGone = async (name: string) => ['terminating', 'absent'].includes(await stateOf(name));
  const remove = (object, body?: object) => cluster.must('DELETE', pathOf(object), body);
  const standsBy = (reason: string) =>
    eventually(() => controller.metric('paasgate_controller_standby', { reason }), PATIENCE_MS);
  const restart = async (more = {}) => {
    await controller.stop('SIGINT');
    controller = await startController(cluster, { ...options, ...more });
  };

  const claims = [];
  const store = async (home: string) => claims.push(...(await create(cluster, claim(`${home}/data`))));
  /** A subtest, after which every claim that was ever stored must still be there. */
  const scenario = (t, name: string, play: (t) => Promise<void>) =>
    t.test(name, async (t) => {
      await play(t);
      const stored = [...claims];
      const { items } = await cluster.must('GET', '/api/v1/persistentvolumeclaims');
      const alive = new Set(items.flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : metadata.uid)));
      const lost = stored.filter(({ metadata }) => !alive.has(metadata.uid));
      t.strictSame(lost, [], 'every claim is where it was');
    });

  /** NAME-home, with NAME-mid stacked on it, and on that NAME-db, which holds a claim. */
  async function stack(name: string) {
    const objects = [team(name), paasNs(`${name}-home/mid`), paasNs(`${name}-mid/db`)];
    for (const object of objects) await ready(...(await create(cluster, object)));
    await store(`${name}-db`);
    return { objects, states: () => statesOf(`${name}-home`, `${name}-mid`, `${name}-db`) };
  }

  await t.test('side by side', async (t) => {
    t.jobs = 13;
    const faults = new Map<string, typeof proxy.fault>();
    proxy.fault = (call) => [...faults.values()].map((fault) => fault(call)).find(Boolean);

    scenario(t, 'a snapshot keeps its namespace, as a claim does', async (t) => {
      const [paas] = await create(cluster, team('snap'));
      await ready(paas);
      // Only a live read can find the snapshot.
      faults.set('snap', ({ url }) => (/\/v1\w*\/volumesnapshots/.test(url) ? 404 : undefined));
      const annotations = { 'api-approved.kubernetes.io': 'unapproved, a stand-in' };
      await create(cluster, { ...SNAPSHOT_CRD, metadata: { ...SNAPSHOT_CRD.metadata, annotations } });
      await eventually(() => cluster.must('POST', snapshotsIn('snap-home'), SNAPSHOT));
      await remove(paas);
      const reads = () => proxy.calls.filter(({ url }) => url.includes(snapshotsIn('snap-home'))).length;
      await eventually(async () => reads() > 1 || (await isGone('snap-home')), PATIENCE_MS);
      t.equal(await stateOf('snap-home'), 'deleting', 'one that the cache lacks stops the deletion');
      const late = await cluster.request('POST', snapshotsIn('snap-home'), { ...SNAPSHOT, metadata: { name: 'late' } });
      t.match(late, { status: 403, body: { message: /ask for it/ } }, 'no new one can arrive meanwhile');
      faults.delete('snap');
      await becomes(t, () => stateOf('snap-home'), 'claims', 'released');
      await cluster.must('DELETE', `${snapshotsIn('snap-home')}/nightly`);
      await becomes(t, () => stateOf('snap-home'), 'absent', 'it goes with its last snapshot');
    });

    scenario(t, 'a prune of a PaasNS', async (t) => {
      const { objects, states } = await stack('prune');
      const [paas, mid, db] = objects;
      await remove(mid);
      await becomes(t, states, ['active', 'absent', 'claims'], 'the empty namespace goes, and the other is released');
      const listed = async () => (await get(paas)).status.namespaces.map(({ state }) => state);
      await becomes(t, listed, ['Released', 'Ready'], 'the status shows it');
      t.equal((await get(paas)).status.namespaceCount, 2, 'and counts it');
      t.strictSame(await accessTo('prune-db'), { 'paas-admin': ['User prune'] }, 'the team can still reach its data');
      for (const object of [mid, db]) await ready(...(await create(cluster, object)));
      t.strictSame(await states(), ['active', 'active', 'active'], 'it comes back when it is asked for again');
    });

    scenario(t, 'a prune of a Paas, in the foreground as Argo CD does it', async (t) => {
      const { objects, states } = await stack('argo');
      await remove(objects[0], { propagationPolicy: 'Foreground' });
      await becomes(t, states, ['absent', 'absent', 'claims'], 'the namespace with a claim is released');
      t.strictSame(await accessTo('argo-db'), {}, 'access ends with the Paas');
      await ready(...(await create(cluster, team('argo', { namespaces: { db: {} } }))));
      t.strictSame(await accessTo('argo-db'), { 'paas-admin': ['User argo'] }, 'and returns with it');
    });

    scenario(t, 'a released namespace goes with its last claim', async (t) => {
      const [paas] = await create(cluster, team('last'));
      await ready(paas);
      const [data] = await create(cluster, claim('last-home/data'));
      await remove(paas);
      await becomes(t, () => stateOf('last-home'), 'claims', 'released');
      await remove(data);
      await becomes(t, () => stateOf('last-home'), 'absent', 'deleted');
    });

    scenario(t, 'no claim can arrive in a namespace that is about to be deleted', async (t) => {
      await create(cluster, namespace('doomed', undefined, { labels: { [RELEASED]: 'deleting' } }));
      const late = claim('doomed/late');
      t.match(await cluster.request('POST', collectionOf(late), late), {
        status: 403,
        body: { message: /ask for it/ },
      });
    });

    scenario(t, 'a namespace from opr-paas is adopted, and no longer falls to the garbage collector', async (t) => {
      const [paas] = await create(cluster, team('heir', { namespaces: {} }));
      const ownerReferences = [{ apiVersion: paas.apiVersion, kind: 'Paas', name: 'heir', uid: paas.metadata.uid }];
      const [home] = await create(
        cluster,
        namespace('heir-home', undefined, { ownerReferences, labels: { [HOLDER]: 'heir' } }),
      );
      await store('heir-home');
      await ready(await cluster.must('PATCH', pathOf(paas), { spec: { namespaces: { home: {} } } }));
      t.equal((await get(home)).metadata.ownerReferences, undefined);
      await remove(paas);
      await becomes(t, () => stateOf('heir-home'), 'claims', 'released');
    });

    scenario(t, 'a namespace whose creation was cut short is not forgotten', async (t) => {
      faults.set('half', ({ url }) => (url.endsWith('/half-home?fieldManager=paasgate') ? 500 : undefined));
      const [paas] = await create(cluster, team('half'));
      await becomes(t, () => stateOf('half-home'), 'active', 'it exists');
      t.strictSame(await accessTo('half-home'), {}, 'and is not open yet');
      await remove(paas);
      const labels = { 'pod-security.kubernetes.io/warn': null };
      await cluster.must('PATCH', pathOf(namespace('half-home')), { metadata: { labels } });
      await eventually(
        async () => (await cluster.request('GET', `${RBAC}/clusterroles/paasgate:paas:half`)).status === 404,
      );
      faults.delete('half');
      await becomes(t, () => isGone('half-home'), true, 'it goes with its Paas');
    });

    // A restore makes new objects from old ones: the marks are the same, and the UIDs are not.
    await stack('backup');
    const backup = await Promise.all(['home', 'mid', 'db'].map((name) => get(namespace(`backup-${name}`))));
    for (const [index, order] of ORDERS.entries()) {
      scenario(t, `a restore in the order ${order}`, async (t) => {
        const name = `restore${index}`;
        const copy = ({ metadata: { name: old, labels, annotations } }) =>
          JSON.parse(JSON.stringify(namespace(old, undefined, { labels, annotations })).replaceAll('backup', name));
        const names = backup.map((object) => copy(object).metadata.name);
        const pending = [];
        const parts = {
          async namespaces() {
            for (const object of backup.map(copy)) await cluster.request('POST', collectionOf(object), object);
            await store(`${name}-db`);
          },
          paas: () => create(cluster, team(name)),
          // Each is tried until its namespace is there.
          paasns() {
            for (const place of [`${name}-mid/db`, `${name}-home/mid`]) {
              pending.push(eventually(() => create(cluster, paasNs(place)), PATIENCE_MS));
            }
          },
        };
        for (const [step, part] of order.entries()) {
          await parts[part]();
          const done = order.slice(0, step + 1);
          if (!done.includes('namespaces') || done.length === order.length) continue;
          const expected = [done.includes('paas') ? 'active' : 'orphaned', 'orphaned', 'orphaned'];
          await becomes(t, () => statesOf(...names), expected, `after ${done}, what nothing asks for is kept`);
        }
        await Promise.all(pending);
        await becomes(t, () => statesOf(...names), Array(3).fill('active'), 'all are back');
      });
    }
  });

  await scenario(t, 'a stale cache', async (t) => {
    const [late, moved] = await Promise.all([stack('late'), stack('moved')]);
    await untilIdle(controller);
    // It sees two PaasNS go, and misses a new claim and the entry of the Paas that takes the place of one.
    proxy.silence(({ isWatch, url }) => isWatch && /persistentvolumeclaims|\/paas\?/.test(url));
    await store('late-mid');
    await cluster.must('PATCH', pathOf(moved.objects[0]), { spec: { namespaces: { mid: {} } } });
    proxy.calls.length = 0;
    await Promise.all([remove(late.objects[1]), remove(moved.objects[1])]);
    const hasRead = (part: string) => proxy.calls.some(({ url }) => url.includes(part));
    // On a slow machine the silent watches are given up first.
    const hasCaughtUp = async () => (await stateOf('late-mid')) === 'claims';
    await eventually(() => hasRead('late-mid/persistentvolumeclaims') || hasCaughtUp(), PATIENCE_MS);
    t.strictSame(await moved.states(), ['active', 'active', 'active'], 'a live read finds the new request');
    await restart();
    await becomes(t, late.states, ['active', 'claims', 'claims'], 'and the new claim');
  });

  await scenario(t, 'the cap holds, though the cache lacks the newest namespaces', async (t) => {
    await restart({ settings: { paas: { maxNamespaces: 3 } } });
    const [paas] = await create(cluster, team('cap'));
    await ready(paas);
    await untilIdle(controller);
    proxy.silence(({ isWatch, url }) => isWatch && url.includes('/namespaces?'));
    await create(cluster, paasNs('cap-home/x'), paasNs('cap-home/y'));
    await eventually(async () => (await stateOf('cap-x')) === 'active', PATIENCE_MS);
    const stale = () => controller.metric('paasgate_controller_reconciles_total', { result: 'stale' });
    // The Paas's own entries come first, so on the cache alone these two would fit.
    await cluster.must('PATCH', pathOf(paas), { spec: { namespaces: { a: {}, b: {} } } });
    const before = await stale();
    await eventually(async () => (await stale()) > before + 1 || (await reasonOf(paas)), PATIENCE_MS);
    await restart({ settings: { paas: { maxNamespaces: 3 } } });
    await becomes(t, () => reasonOf(paas), 'TooManyNamespaces', 'the status says so');
    const { items } = await cluster.must('GET', `/api/v1/namespaces?labelSelector=${HOLDER}=cap`);
    t.equal(items.length, 3);
  });

  await scenario(t, 'an invalid spec or PaasConfig grants nothing, and still revokes', async (t) => {
    const groups = { devs: { users: ['ann', 'bo', 'cy', 'di'] }, ops: { query: 'CN=ops' }, qa: { users: ['qa'] } };
    const namespaces = { home: {}, prod: { groups: ['ops', 'qa'] } };
    const [paas] = await create(cluster, team('halt', { groups, namespaces }));
    await ready(paas);
    const accessAfter = async (spec: object, reason: string) => {
      await cluster.must('PATCH', pathOf(paas), { spec });
      await becomes(t, () => reasonOf(paas), reason, reason);
      const readers = await cluster.must('GET', `${RBAC}/clusterrolebindings/paasgate:paas:halt`);
      return [await accessTo('halt-home'), await accessTo('halt-prod'), subjectsOf(readers)];
    };
    const admins = (...subjects: string[]) => ({ 'paas-admin': subjects });
    const devs = (...users: string[]) => ({ devs: { users: [...users, 'newcomer'] } });

    const stay = ['Group ops', 'User ann', 'User bo', 'User cy', 'User qa'];
    t.strictSame(
      await accessAfter({ namespaces: 7, groups: devs('ann', 'bo', 'cy') }, 'InvalidSpec'),
      [admins(...stay), admins('Group ops', 'User qa'), stay],
      'a user who is removed',
    );

    const rolemappings = { default: ['admin'], auditor: ['view'] };
    const capabilities = { argocd: { quotas: { clusterwide: 'yes' } } };
    const [config] = await create(cluster, paasConfig({ rolemappings, capabilities }, false));
    await untilIdle(controller);
    const demoted = { ...devs('ann', 'bo'), ops: null, auditors: { users: ['cy'], roles: ['auditor'] } };
    t.strictSame(
      await accessAfter({ namespaces, groups: demoted }, 'InvalidPaasConfig'),
      [admins('User ann', 'User bo', 'User qa'), admins('User qa'), stay.slice(1)],
      'a group that is removed, and a user who has lost a role',
    );

    const second = { ...paasConfig({ rolemappings: { default: ['view'] } }, false), metadata: { name: 'second' } };
    await create(cluster, second);
    await becomes(t, () => reasonOf(paas), 'AmbiguousPaasConfig', 'a second PaasConfig');
    t.strictSame(
      await accessAfter({ namespaces: { prod: { groups: ['devs'] } }, groups: devs('ann') }, 'AmbiguousPaasConfig'),
      [admins('User ann', 'User qa'), {}, ['User ann', 'User cy', 'User qa']],
      'a group that a namespace is closed to',
    );

    for (const object of [second, config]) await remove(object);
    await ready(paas);
    t.strictSame(await accessTo('halt-prod'), admins('User ann', 'User newcomer'), 'grants follow the repair');
  });

  await scenario(t, 'a list that fails', async (t) => {
    const { objects, states } = await stack('blind');
    await store('blind-mid');
    await untilIdle(controller);
    for (const status of [500, 403, 404]) {
      proxy.fault = ({ url }) => (url.includes('/paasns?') ? status : undefined);
      await restart({ ready: false });
      await eventually(() => controller.metric('paasgate_controller_leader'), PATIENCE_MS);
      await eventually(() => controller.logs().some(({ resource }) => resource === 'paasns'));
      await standsBy(status === 404 ? 'crds' : 'cache');
      t.equal(await controller.metric('paasgate_controller_writes_total'), 0, `${status} at the start: no write`);
    }
    proxy.heal();
    await restart();
    await untilIdle(controller);

    proxy.fault = ({ url, isWatch }) => (!isWatch && url.includes('/paasns?') ? 500 : undefined);
    await remove(objects[2]);
    await eventually(() => controller.metric('paasgate_controller_reconciles_total', { result: 'failed' }));
    t.strictSame(await states(), ['active', 'active', 'active'], 'without a live read, nothing is even released');
    proxy.heal();
    await becomes(t, states, ['active', 'active', 'claims'], 'it goes on by itself');
  });

  await scenario(t, 'beside opr-paas it changes nothing, and says why', async (t) => {
    const lease = {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { namespace: 'default', name: `74669540.${GROUP}` },
      spec: { holderIdentity: 'operator', renewTime: new Date().toISOString().replace('Z', '000Z') },
    };
    const says = (words: RegExp) => eventually(() => controller.logs().find(({ cause }) => words.test(cause)));
    await untilIdle(controller);
    const writes = await controller.metric('paasgate_controller_writes_total');
    await create(cluster, lease);
    t.match(await says(/holds the Lease default\/74669540/), { msg: /standing by/ });
    const [paas] = await create(cluster, {
      ...team('theirs'),
      metadata: { name: 'theirs', finalizers: [`paas.${GROUP}/finalizer`] },
    });
    await eventually(() => controller.metric('paasgate_controller_paas', { ready: 'Unknown' }));
    await remove(lease);
    t.match(await says(/Paas theirs has its finalizer/), { msg: /standing by/ }, 'also while the operator is down');
    t.equal(await controller.metric('paasgate_controller_writes_total'), writes);
    t.equal(await stateOf('theirs-home'), 'absent');
    await ready(await cluster.must('PATCH', pathOf(paas), { metadata: { finalizers: null } }));

    const ofATeam = { ...lease, metadata: { ...lease.metadata, namespace: 'theirs-home' } };
    await cluster.mustKubectl(['create', '--as=theirs', '-f', '-'], JSON.stringify(ofATeam));
    await untilIdle(controller);
    await t.resolves(ready(...(await create(cluster, team('later')))), "a team's own Lease of that name stops nothing");
  });

  await scenario(t, 'a deletion and reinstall of the CRDs', async (t) => {
    const { objects, states } = await stack('crds');
    const namespaces = async () => {
      const { items } = await cluster.must('GET', `/api/v1/namespaces?labelSelector=${HOLDER}`);
      return items.map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp]);
    };
    await untilIdle(controller);
    const before = await namespaces();
    await remove(SNAPSHOT_CRD);
    await removePaasCrds(cluster);
    await standsBy('crds');
    await installPaasCrds(cluster);
    await becomes(t, states, Array(3).fill('orphaned'), 'every namespace is kept, the empty ones too');
    t.strictSame(await accessTo('crds-db'), { 'paas-admin': ['User crds'] }, 'and the team can go on working');
    await restart();
    await untilIdle(controller);
    await ready(...(await create(cluster, ...objects.toReversed())));
    t.strictSame(await states(), Array(3).fill('active'));
    t.strictSame(await namespaces(), before, 'no namespace of any Paas was deleted');
  });
});
