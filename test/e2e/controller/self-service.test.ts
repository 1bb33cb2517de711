// What teams and admins get from the controller, through kubectl and with the rights that ship.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { bin, paasgate } from '../../support/cli.ts';
import { CONTROLLER_USER, startController } from '../../support/controller.ts';
import { NEEDS_CONTROLLERS } from '../../support/controllers.ts';
import { claim, collectionOf, namespace, paasConfig, paasNs, pathOf, pod } from '../../support/objects.ts';
import { startPlatform } from '../../support/platform.ts';
import { eventually, root, run, tool } from '../../support/processes.ts';
import { create } from '../../support/webhook.ts';
import { FIRST_STEPS } from '../../tools/demo/first-steps.ts';
import { becomes, HOLDER, observe, RBAC, team, untilIdle } from './support.ts';

const V1ALPHA1 = `
apiVersion: cpet.belastingdienst.nl/v1alpha1
kind: Paas
metadata: { name: my-paas }
spec:
  capabilities: { argocd: { enabled: true } }
  namespaces: [ns1, ns2, ns3]
  requestor: my-team
  quota: { limits.cpu: '40' }
`;

const settings = {
  paas: { maxNamespaces: 8, exempt: { users: ['restorer'] } },
  namespaces: {
    labels: { tier: 'tenant' },
    annotations: { contact: 'platform' },
    limitRange: { limits: [{ type: 'PersistentVolumeClaim', max: { storage: '10240Mi' } }] },
    networkPolicies: { 'own-pods': { podSelector: {}, ingress: [{ from: [{ podSelector: {} }] }] } },
  },
};

t.test('the controller', NEEDS_CONTROLLERS, async (t) => {
  const { cluster, controller, stop } = await startPlatform({ settings });
  t.teardown(stop);
  const { accessTo, get, may, readiness, ready, reasonOf, stateOf } = observe(cluster);
  const as = (user: string) => (command: string, object?: object) =>
    cluster.kubectl([`--as=${user}`, ...command.split(' ')], JSON.stringify(object));
  const send = (user: string, method: string, path: string, body?: object) =>
    cluster.request(method, path, body, { 'impersonate-user': user });
  const shell = (script: string) =>
    run('sh', ['-ec', `paasgate() { '${process.execPath}' '${bin}' "$@"; }\n${script}`], {
      env: { KUBECONFIG: cluster.kubeconfig, HOME: cluster.dir, PATH: `${tool('')}:${process.env.PATH}` },
    });
  /** Past the webhook, as a restore or an outage lets an object through. */
  const smuggle = async (object) => {
    const headers = { 'impersonate-user': 'restorer', 'impersonate-group': 'system:masters' };
    const { status, body } = await cluster.request('POST', collectionOf(object), object, headers);
    if (status !== 201) throw new Error(body.message);
  };

  await t.test('side by side', async (t) => {
    t.jobs = 8;

    t.test('a member makes, uses, stacks, lists and deletes namespaces', async (t) => {
      await cluster.mustKubectl(['apply', '-f', '-'], V1ALPHA1);
      await cluster.mustKubectl(['wait', '--for=condition=Ready', 'paas/my-paas', '--timeout=2m']);
      const declared = ['argocd', 'ns1', 'ns2', 'ns3'].map((name) => `my-paas-${name}`);
      t.strictSame(await Promise.all(declared.map(stateOf)), Array(4).fill('active'), 'the v1alpha1 form applies');

      await cluster.must('PATCH', pathOf(team('my-paas')), { spec: { groups: { devs: { users: ['jo'] } } } });
      await ready(team('my-paas'));
      const jo = async (command: string, object?: object) => {
        const { code, stdout, stderr } = await as('jo')(command, object);
        t.equal(code, 0, command, { stderr });
        return stdout;
      };
      await jo('create -f -', paasNs('my-paas-ns1/app'));
      await jo('-n my-paas-ns1 wait --for=condition=Ready paasns/app --timeout=2m');
      await jo('-n my-paas-app create deployment web --image=web');
      const started = JSON.parse(await jo('-n my-paas-app run bare --image=web -o json'));
      t.ok(started.spec.containers[0].resources.limits.cpu, 'a Pod that names no limit is given one');
      await jo('create -f -', paasNs('my-paas-app/feature'));
      await jo('-n my-paas-app wait --for=condition=Ready paasns/feature --timeout=2m');

      t.match(await jo('-n my-paas-app get paasns'), /PROVIDES +READY[^]*feature +my-paas-feature +True/);
      await eventually(async () => (await get(team('my-paas'))).status.namespaceCount === 6);
      t.match(await jo('get paas my-paas'), /READY +REASON +NAMESPACES[^]*my-paas +True +Provisioned +6 /);
      t.strictSame(
        (await jo('get paas my-paas -o jsonpath={.status.namespaces[*].name}')).split(' '),
        ['my-paas-app', 'my-paas-feature', ...declared].sort(),
      );
      const { cert, key } = cluster.admin;
      const kubeconfig = cluster.kubeconfigFor({ 'client-certificate': cert, 'client-key': key, as: 'jo' });
      t.match(await paasgate(['tree', 'my-paas', `--kubeconfig=${kubeconfig}`]), {
        code: 0,
        stdout: /my-paas-ns1[^]*my-paas-app[^]*my-paas-feature/,
        stderr: /may not/,
      });
      t.match(await paasgate(['audit', '-n', 'my-paas-app', `--kubeconfig=${kubeconfig}`]), {
        code: 0,
        stdout: /Read 1 Paas, 2 PaasNS, 0 claims and 1 Pod: 0 violations/,
      });

      await jo('-n my-paas-app delete paasns feature');
      await jo('-n my-paas-ns1 delete paasns app');
      await becomes(
        t,
        () => Promise.all(['my-paas-app', 'my-paas-feature'].map(stateOf)),
        ['absent', 'absent'],
        'gone',
      );
      const { items } = await cluster.must('GET', '/api/v1/events?fieldSelector=involvedObject.name=my-paas');
      const reasons = items.map(({ reason }) => reason);
      for (const reason of ['NamespaceCreated', 'Provisioned', 'NamespaceDeleted']) {
        t.ok(reasons.includes(reason), `the Event ${reason}`);
      }

      const drawn = /my-paas-argocd +\(capability\)\n.*my-paas-my-ns/;
      t.match(await shell(FIRST_STEPS), { code: 0, stdout: drawn }, 'the steps that `make dev` prints apply over it');
    });

    t.test('the example of docs/controller.md works', async (t) => {
      const page = readFileSync(join(root, 'docs/controller.md'), 'utf8');
      const block = (words: string) =>
        page.match(/(?<=^```\w+\n)[^]*?(?=^```$)/gm).find((text) => text.includes(words));
      await cluster.mustKubectl(['apply', '-f', '-'], block('kind: Paas\n'));
      await ready(team('store'));
      const listed = /store-dev store-prod store-review/;
      t.match(await shell(block('paasns/review').replaceAll('kubectl ', 'kubectl --as=jo ')), {
        code: 0,
        stdout: listed,
      });
    });

    t.test('a member can reach nothing of another Paas, and cannot loosen their own', async (t) => {
      const quota = { pods: '10' };
      await ready(...(await create(cluster, team('red', { quota }), team('blue', { quota }))));
      const [own, other] = ['/api/v1/namespaces/red-home', '/api/v1/namespaces/blue-home'];
      for (const path of [own, pathOf(team('red')), `${own}/resourcequotas`]) {
        t.equal((await send('red', 'GET', path)).status, 200, `may read ${path}`);
      }
      const label = { metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'privileged' } } };
      const refused = [
        ['GET', pathOf(team('blue'))],
        ['GET', collectionOf(team('blue'))],
        ['GET', '/api/v1/namespaces'],
        ['GET', other],
        ['GET', `${other}/secrets`],
        ['GET', `${other}/resourcequotas`],
        ['GET', collectionOf(paasNs('blue-home/x'))],
        ['POST', collectionOf(paasNs('blue-home/x')), paasNs('blue-home/x')],
        ['POST', `${other}/pods`, pod('blue-home/x', [])],
        ['DELETE', other],
        ['POST', '/api/v1/namespaces', namespace('red-mine')],
        ['PATCH', own, label],
        ['DELETE', own],
        ['PATCH', pathOf(team('red')), { spec: { quota: { pods: '1000' } } }],
        ['PATCH', `${pathOf(paasNs('red-home/x'))}/status`, {}],
        ['PATCH', `${own}/resourcequotas/paas-red`, { spec: { hard: { pods: '1000' } } }],
        ['DELETE', `${own}/resourcequotas/paas-red`],
        ['DELETE', `${own}/limitranges/paasgate`],
      ];
      for (const [method, path, body] of refused) {
        t.equal((await send('red', method, path, body)).status, 403, `${method} ${path}`);
      }
      t.match(await as('red')('-n red-home run root --image=web --privileged'), {
        code: 1,
        stderr: /violates PodSecurity "baseline/,
      });
      t.match(await as('red')('-n red-home run plain --image=web'), {
        code: 0,
        stderr: /would violate PodSecurity "restricted/,
      });
    });

    t.test('what is edited or deleted comes back', async (t) => {
      await ready(...(await create(cluster, team('drift'))));
      const binding = `${RBAC}/namespaces/drift-home/rolebindings/paas-admin`;
      const policy = '/apis/networking.k8s.io/v1/namespaces/drift-home/networkpolicies/own-pods';
      const limits = '/api/v1/namespaces/drift-home/limitranges/paasgate';
      const readers = `${RBAC}/clusterroles/paasgate:paas:drift`;
      const home = '/api/v1/namespaces/drift-home';
      const contentOf = async (path: string) => {
        const { metadata, ...content } = (await cluster.request('GET', path)).body;
        return { ...content, labels: metadata.labels, annotations: metadata.annotations };
      };
      t.has(await contentOf(home), { labels: { tier: 'tenant' }, annotations: { contact: 'platform' } });
      t.has(await contentOf(limits), { spec: { limits: [{ max: { storage: '10Gi' } }] } });
      const stranger = { subjects: [{ kind: 'User', name: 'stranger' }] };
      const edits = [
        ['PATCH', binding, stranger],
        ['PATCH', binding, { ...stranger, metadata: { labels: null } }],
        ['DELETE', binding],
        ['PATCH', policy, { spec: { ingress: [{}], egress: [{}] } }],
        ['PATCH', policy, { spec: { egress: [{}] }, metadata: { labels: null } }],
        ['DELETE', policy],
        ['PATCH', limits, { spec: { limits: [] } }],
        ['PATCH', readers, { rules: [] }],
        ['DELETE', readers.replace('clusterroles', 'clusterrolebindings')],
        ['PATCH', home, { metadata: { labels: { tier: null, 'pod-security.kubernetes.io/enforce': 'privileged' } } }],
      ];
      for (const [method, path, body] of edits) {
        const before = await contentOf(path);
        await cluster.must(method, path, body);
        await becomes(t, () => contentOf(path), before, `${method} ${path}`);
      }
    });

    t.test("someone else's namespace is never changed, until an admin hands it over", async (t) => {
      const owner = { apiVersion: 'example.com/v1', kind: 'Tenant', name: 'x', uid: 'x', controller: true };
      const theirs = await create(
        cluster,
        namespace('greedy-plain'),
        namespace('greedy-owned', undefined, { ownerReferences: [owner], labels: { [HOLDER]: 'greedy' } }),
        namespace('greedy-held', undefined, { labels: { [HOLDER]: 'greedy-held' } }),
        namespace('greedy-promised', undefined, { annotations: { 'paasgate.io/adopt-by': 'other' } }),
      );
      await create(cluster, claim('greedy-plain/data'));
      const greedy = team('greedy', { namespaces: { home: {}, plain: {}, owned: {}, held: {}, promised: {} } });
      await smuggle(greedy);
      const states = async () => (await get(greedy)).status.namespaces?.map(({ state }) => state);
      await becomes(t, states, ['NameTaken', 'Ready', 'NameTaken', 'NamespaceExists', 'NameTaken'], 'the status');
      t.match(await readiness(greedy), { status: 'False', message: /"greedy-held": Someone else.* 3 more/ });
      for (const object of theirs) {
        t.strictSame(await get(object), object, `${object.metadata.name} is as it was`);
        t.strictSame(await accessTo(object.metadata.name), {});
      }

      await cluster.mustKubectl(['annotate', 'namespace', 'greedy-plain', 'paasgate.io/adopt-by=greedy']);
      await becomes(t, () => accessTo('greedy-plain'), { 'paas-admin': ['User greedy'] }, 'adopted');
      await cluster.must('DELETE', pathOf(greedy));
      await becomes(t, () => stateOf('greedy-plain'), 'claims', 'and then it is kept for its claim');
      await becomes(t, () => stateOf('greedy-home'), 'absent', "the Paas's own goes");
      for (const object of theirs.slice(1)) t.strictSame(await get(object), object, 'and the others stay');
    });

    t.test('the status names what is wrong, and what is not provided', async (t) => {
      const long = team('long', { namespaces: { home: {}, ['x'.repeat(60)]: {} } });
      await smuggle(long);
      await becomes(t, () => reasonOf(long), 'InvalidName', 'a name that is too long');
      t.ok(await eventually(() => may('long', 'create', 'pods', 'long-home')), 'its other namespaces work');

      const names = [...'abcdefghi'].map((name) => [name, {}]);
      const large = team('large', { namespaces: Object.fromEntries(names) });
      t.match(await cluster.request('POST', collectionOf(large), large), { body: { message: /too-many-namespaces/ } });
      await smuggle(large);
      await becomes(t, () => reasonOf(large), 'TooManyNamespaces', 'the cap holds without the webhook too');
      t.equal((await get(large)).status.namespaceCount, 8);

      const [wishful] = await create(cluster, team('wishful', { secrets: { git: 'x' } }));
      await ready(wishful);
      t.match((await get(wishful)).status.conditions[1], {
        type: 'Supported',
        status: 'False',
        message: /spec.secrets/,
      });
    });

    t.test("the controller's own rights end at what it manages", async (t) => {
      await ready(...(await create(cluster, team('fence'))));
      const binding = (kind: string, name: string, role: string) => ({
        kind,
        metadata: { name },
        roleRef: { kind: 'ClusterRole', name: role },
        subjects: [{ kind: 'User', name: 'x' }],
      });
      const rules = [{ apiGroups: [''], resources: ['namespaces'], verbs: ['delete'] }];
      const inside = `${RBAC}/namespaces/fence-home/rolebindings`;
      const attempt = (method, path, body?) => send(CONTROLLER_USER, method, `${path}?dryRun=All`, body);
      t.equal((await attempt('POST', inside, binding('RoleBinding', 'x', 'view'))).status, 201);
      const refused = [
        ['POST', '/api/v1/namespaces', namespace('unlabelled')],
        ['POST', '/api/v1/namespaces', namespace('misnamed', undefined, { labels: { [HOLDER]: 'fence' } })],
        ['PATCH', '/api/v1/namespaces/kube-system', { metadata: { labels: { [HOLDER]: 'kube' } } }],
        ['DELETE', '/api/v1/namespaces/paasgate-system'],
        ['DELETE', '/api/v1/namespaces/fence-home'],
        ['POST', `${RBAC}/namespaces/kube-system/rolebindings`, binding('RoleBinding', 'x', 'view')],
        ['POST', '/api/v1/namespaces/default/limitranges', { metadata: { name: 'x' } }],
        ['POST', inside, binding('RoleBinding', 'x', 'cluster-admin')],
        ['POST', inside, binding('RoleBinding', 'x', 'paasgate-controller')],
        ['POST', `${RBAC}/clusterrolebindings`, binding('ClusterRoleBinding', 'paasgate:paas:x', 'admin')],
        ['POST', `${RBAC}/clusterroles`, { metadata: { name: 'paasgate:paas:x' }, rules }],
        ['DELETE', `${RBAC}/clusterrolebindings/cluster-admin`],
      ];
      for (const [method, path, body] of refused) {
        const answer = await attempt(method, path, body);
        t.equal(answer.status, 403, `${method} ${path}`, { answer: answer.body.message });
      }
    });
  });

  await t.test('access follows groups, roles and role mappings', async (t) => {
    const groups = { devs: { users: ['ann', 'bo'] }, ops: { query: 'CN=ops,OU=groups', users: ['ignored'] } };
    const [shop] = await create(cluster, team('shop', { groups, namespaces: { home: {}, prod: { groups: ['ops'] } } }));
    const change = (groups: object) => cluster.must('PATCH', pathOf(shop), { spec: { groups } });
    const expect = (access: object, message: string, name = 'shop-home') =>
      becomes(t, () => accessTo(name), access, message);
    await expect({ 'paas-admin': ['Group ops', 'User ann', 'User bo'] }, 'with no PaasConfig, default is admin');
    await expect({ 'paas-admin': ['Group ops'] }, 'a namespace can be restricted', 'shop-prod');
    await ready(...(await create(cluster, paasNs('shop-prod/open'), paasNs('shop-home/own', { groups: ['devs'] }))));
    await expect({ 'paas-admin': ['Group ops', 'User ann', 'User bo'] }, 'that is not inherited', 'shop-open');
    await expect({ 'paas-admin': ['User ann', 'User bo'] }, 'a PaasNS restricts too', 'shop-own');
    await ready(...(await create(cluster, paasNs('shop-home/prod'))));
    await expect({ 'paas-admin': ['Group ops'] }, 'a second request opens nothing', 'shop-prod');
    const isSeen = async () => {
      const { metadata, status } = await cluster.must('GET', pathOf(shop));
      return status.observedGeneration === metadata.generation;
    };
    await cluster.must('PATCH', pathOf(shop), { spec: { namespaces: { prod: null } } });
    await eventually(isSeen);
    t.strictSame(await accessTo('shop-prod'), { 'paas-admin': ['Group ops'] }, 'nor once it is the only one');
    await cluster.must('PATCH', pathOf(paasNs('shop-home/own')), { spec: { groups: null } });
    await expect({ 'paas-admin': ['Group ops', 'User ann', 'User bo'] }, 'who set it can lift it', 'shop-own');

    await change({ devs: { users: ['ann'] } });
    await becomes(t, () => may('bo', 'get', 'pods', 'shop-home'), false, 'a removal revokes');
    await becomes(
      t,
      async () => (await send('bo', 'GET', pathOf(shop))).status,
      403,
      'also the right to read the Paas',
    );

    const rolemappings = { default: ['edit'], auditor: ['view'], owner: ['cluster-admin', 'admin'] };
    const [config] = await create(cluster, paasConfig({ rolemappings }, false));
    await expect({ 'paas-edit': ['Group ops', 'User ann'] }, 'a PaasConfig maps the roles');
    await change({ devs: { roles: ['auditor'] }, ops: { roles: ['no-such-role'] } });
    await expect({ 'paas-view': ['User ann'] }, 'an unknown role grants nothing');
    const unsupported = async () => (await get(shop)).status.conditions[1]?.message;
    const unmapped = 'paasgate does not provide the role "no-such-role" (no PaasConfig maps it).';
    await becomes(t, unsupported, unmapped, 'and the status says so');
    await becomes(t, () => may('ann', 'create', 'pods', 'shop-home'), false, 'a viewer may not write');
    await cluster.must('PATCH', pathOf(config), { spec: { rolemappings: { auditor: ['edit'] } } });
    await becomes(t, () => may('ann', 'create', 'pods', 'shop-home'), true, 'a changed mapping takes effect');

    await change({ devs: { roles: ['owner'] } });
    await becomes(t, () => reasonOf(shop), 'ProvisioningFailed', 'a role that the install does not list');
    t.match((await readiness(shop)).message, /cluster-admin/);
    await expect({ 'paas-admin': ['User ann'] }, 'is not granted, and holds up no removal');
    await ready(...(await create(cluster, team('bystander'))));
    await change({ devs: { roles: null } });
    await ready(shop);

    const [second] = await create(cluster, { ...paasConfig({}), metadata: { name: 'second' } });
    await becomes(t, () => reasonOf(shop), 'AmbiguousPaasConfig', 'two PaasConfig objects are an error');
    await expect({ 'paas-edit': ['User ann'] }, 'and access stays as it was');
    await cluster.must('DELETE', pathOf(second));
    await ready(shop);
  });

  await t.test('it comes to rest, and on SIGINT hands its Lease over', async (t) => {
    await untilIdle(controller);
    t.equal(await controller.metric('paasgate_controller_paas', { ready: 'False' }), 2);
    t.equal(await controller.metric('paasgate_controller_namespaces', { state: 'claims' }), 1);
    t.equal((await controller.stop('SIGINT')).code, 0);
    const lease = '/apis/coordination.k8s.io/v1/namespaces/paasgate-system/leases/paasgate-controller';
    t.equal((await cluster.must('GET', lease)).spec.holderIdentity, '');
  });

  await t.test('what is taken out of the settings is removed', async (t) => {
    const next = await startController(cluster);
    t.teardown(() => next.stop());
    const left = async () => {
      const { labels, annotations } = (await get(namespace('drift-home'))).metadata;
      const objects = await cluster.mustKubectl(['-n', 'drift-home', 'get', 'limits,netpol', '--output=name']);
      return [labels.tier, annotations.contact, objects, labels['pod-security.kubernetes.io/enforce']];
    };
    await becomes(t, left, [undefined, undefined, '', 'baseline'], 'only the defaults are left');
  });
});
