// paasgate in the write path of the real opr-paas. HIERARCHIES, STEPS and SEED set the random hierarchies.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import t from 'tap';
import { startApiProxy } from '../../support/api-proxy.ts';
import { paasgate } from '../../support/cli.ts';
import { startCluster } from '../../support/cluster.ts';
import { controllerKubeconfig, installController, startController } from '../../support/controller.ts';
import { startControllers } from '../../support/controllers.ts';
import * as objects from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { verdictOn } from '../../support/verdicts.ts';
import { create, register, startWebhook } from '../../support/webhook.ts';
import { OPERATOR_USER, operatorFromEnvironment, startOperator } from './operator.ts';

const { GROUP, namespace, paasNs, pathOf } = objects;
const { HIERARCHIES = 8, STEPS = 25, SEED = 1 } = process.env;
const QUOTA = { 'limits.cpu': '1' };
const PATIENT = { timeoutSeconds: 30 };
const QUOTAS = '/apis/quota.openshift.io/v1/clusterresourcequotas';
const RBAC = '/apis/rbac.authorization.k8s.io/v1';
t.setTimeout(1_800_000);

const release = operatorFromEnvironment();
const cluster = await startCluster();
const operator = await startOperator(cluster, release);
const controllers = await startControllers(cluster, ['namespace-controller', 'garbage-collector-controller']);
const settings = { paas: { exempt: { users: ['restorer'] } } };
const webhook = await startWebhook(cluster, { settings, flags: ['--log-level=debug'] });
const proxy = await startApiProxy(cluster);
const parts = [webhook, proxy, operator.running, controllers, cluster];
t.teardown(() => Promise.all(parts.map((part) => part.stop())));
await register(cluster, webhook, () => PATIENT);
await operator.configure({
  quota_label: 'quota',
  rolemappings: { default: ['admin'], viewer: ['view'] },
  capabilities: {
    argocd: {
      quotas: { defaults: QUOTA },
      custom_fields: { git_url: {}, git_revision: { default: 'main' }, git_path: {} },
      default_permissions: { argo: ['monitoring-edit'] },
      extra_permissions: { argo: ['admin'] },
    },
    tekton: { quotas: { defaults: QUOTA, clusterwide: true, ratio: 0.1 }, default_permissions: { pipeline: ['view'] } },
    // For a capability without default permissions, 5.9.0 deletes the extra permissions of the others.
    sso: { quotas: { defaults: QUOTA }, default_permissions: { keycloak: ['view'] } },
    external: { quotas: {} },
  },
});
// paasgate's own controller runs throughout, behind a proxy that sees what it writes.
await installController(cluster, { crds: false });
const controller = await startController(cluster, { kubeconfig: await controllerKubeconfig(cluster, proxy.url) });
parts.unshift(controller);

function paas(name: string, parts = {}, spec = {}, version = 'v1alpha2') {
  const object = objects.paas(name, parts, version);
  return { ...object, spec: { ...object.spec, quota: QUOTA, ...spec } };
}
const store = (object) => verdictOn(cluster, object, '');
const edit = (name: string, spec: object) => cluster.must('PATCH', pathOf(paas(name)), { spec });
const itemsAt = async (path: string) => (await cluster.must('GET', path)).items;
const namesAt = async (path: string) => (await itemsAt(path)).map(({ metadata }) => metadata.name);
const cli = async (...args: string[]) =>
  JSON.parse((await paasgate([...args, '--output=json', `--kubeconfig=${cluster.kubeconfig}`])).stdout);

/** Polls slowly, since a read may run `paasgate tree`. Resolves to the last pair, which differs if time ran out. */
async function untilEqual(read: () => Promise<[unknown, unknown]>) {
  let pair;
  const isEqual = async () => isDeepStrictEqual(...(pair = await sleep(200).then(read)));
  await eventually(isEqual, 90_000).catch((error) => pair ?? Promise.reject(error));
  return pair;
}

async function becomes(t, read: () => Promise<unknown>, expected: unknown, name: string) {
  t.strictSame(...(await untilEqual(async () => [await read(), expected])), name);
}

const namespacesUnder = async (prefix: string) =>
  (await itemsAt(`/api/v1/namespaces?labelSelector=${GROUP}/managed-by-paas`)).filter(({ metadata }) =>
    metadata.name.startsWith(`${prefix}-`),
  );

/** Each namespace that the operator has made and not deleted, as `paas namespace`. */
async function made(prefix: string) {
  return (await namespacesUnder(prefix))
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map(({ metadata }) => `${metadata.ownerReferences[0].name} ${metadata.name}`)
    .sort();
}

/** The same by `paasgate tree`, where any status but `ok` shows. A second claim on a name adds no namespace. */
async function drawn(prefix: string) {
  const { trees } = await cli('tree');
  return trees
    .filter(({ paas: name }) => `${name}-`.startsWith(`${prefix}-`))
    .flatMap(({ paas: name, namespaces }) =>
      namespaces
        .filter(({ status }) => status !== 'duplicate')
        .map(({ namespace, status }) => `${name} ${namespace}${status === 'ok' ? '' : ` ${status}`}`),
    )
    .sort();
}

async function has(t, name: string, ownParts: string[], why: string) {
  const expected = ownParts.map((part) => `${name} ${name}-${part}`).sort();
  const [real] = await untilEqual(async () => [await made(name), expected]);
  // `tree` draws a deleted namespace until it is gone.
  const [tree] = await untilEqual(async () => [await drawn(name), real]);
  t.strictSame({ real, tree }, { real: expected, tree: expected }, why);
}

async function remove(t, name: string) {
  await cluster.mustKubectl(['delete', 'paas', name]);
  await has(t, name, [], `deleting ${name} deletes its namespaces`);
}

t.test('before there is a Paas', async (t) => {
  const causes = async () => controller.logs().flatMap(({ cause }) => (cause?.includes('opr-paas') ? cause : []));
  const lease = `opr-paas runs here: it holds the Lease paas-system/74669540.${GROUP}`;
  await becomes(t, causes, [lease], "paasgate controller stands down, by the operator's Lease");
});

t.test('capabilities', async (t) => {
  const argocd = { custom_fields: { git_url: 'ssh://git@scm/a.git' }, extra_permissions: true };
  await create(cluster, paas('caps', {}, { quota: {}, capabilities: { argocd, tekton: {}, sso: {}, external: {} } }));
  await has(t, 'caps', ['argocd', 'sso', 'tekton'], 'each with a quota gets a namespace');
  const bindings = async () =>
    (await namesAt(`${RBAC}/clusterrolebindings`)).filter((name) => /^paas-(admin|view|monitoring-edit)$/.test(name));
  await becomes(t, bindings, ['paas-admin', 'paas-monitoring-edit', 'paas-view'], 'and its permissions');
  await edit('caps', { capabilities: { argocd: { custom_fields: { git_revision: 'next' } }, sso: null } });
  await has(t, 'caps', ['argocd', 'tekton'], 'one is changed, and one dropped');
  await remove(t, 'caps');
});

t.test('quota, groups and secrets', async (t) => {
  const secret = (text: string) => operator.encrypt('my-team', text);
  const groups = { dev: { users: ['jo'] }, ldap: { query: 'CN=readers,DC=example', roles: ['viewer'] } };
  await create(
    cluster,
    paas('my-team', { namespaces: ['app'] }, { groups, secrets: { 'ssh://scm/a': secret('one') } }),
  );
  await has(t, 'my-team', ['app'], 'a declared namespace');

  const cpu = async () =>
    (await itemsAt(`${QUOTAS}?fieldSelector=metadata.name=my-team`)).map(({ spec }) => spec.quota.hard['limits.cpu']);
  await becomes(t, cpu, ['1'], 'a quota');
  await edit('my-team', { quota: { 'limits.cpu': '2' } });
  await becomes(t, cpu, ['2'], 'which is updated');

  const subjects = async () =>
    (await itemsAt(`${RBAC}/namespaces/my-team-app/rolebindings`)).flatMap(({ subjects = [] }) =>
      subjects.map(({ name }) => name),
    );
  await becomes(t, subjects, ['my-team-dev', 'readers'], 'groups by users and by query');
  await edit('my-team', { groups: { dev: null, ops: groups.dev } });
  await becomes(t, subjects, ['my-team-ops', 'readers'], 'of which one is renamed');

  const keys = async () =>
    (await itemsAt('/api/v1/namespaces/my-team-app/secrets')).map(({ data }) => atob(data.sshPrivateKey));
  await becomes(t, keys, ['one'], 'a secret');
  await edit('my-team', { secrets: { 'ssh://scm/a': null, 'ssh://scm/b': secret('two') } });
  await becomes(t, keys, ['two'], 'which is replaced');
  await edit('my-team', { secrets: null });
  await becomes(t, keys, [], 'and removed');
  await remove(t, 'my-team');
  await becomes(t, cpu, [], 'and its quota');
});

t.test('PaasNS', async (t) => {
  await create(cluster, paas('stack', { namespaces: ['a', 'b'], groups: ['dev'] }), namespace('stack-taken'));
  await has(t, 'stack', ['a', 'b'], 'declared');
  await create(cluster, paasNs('stack-a/one', { paas: 'stack', groups: ['dev'] }));
  await has(t, 'stack', ['a', 'b', 'one'], 'asked for');
  await create(cluster, paasNs('stack-one/two'));
  await has(t, 'stack', ['a', 'b', 'one', 'two'], 'stacked');
  t.equal(await store(paasNs('stack-two/one')), 'paasns-loop', "a loop, which the operator's webhook lets through");
  t.equal(await store(paasNs('stack-a/taken')), 'namespace-not-adoptable', 'and a takeover');

  await cluster.mustKubectl(['annotate', 'namespace', 'stack-taken', 'paasgate.io/adopt-by=stack']);
  await create(cluster, paasNs('stack-a/taken'), paasNs('stack-b/one'));
  await cluster.must('DELETE', pathOf(paasNs('stack-a/one')));
  await has(t, 'stack', ['a', 'b', 'one', 'taken', 'two'], 'a namespace is adopted, and a move loses none');
  const { stderr } = await cluster.kubectl(['delete', '-n', 'stack-b', 'paasns/one']);
  t.match(stderr, 'also deletes 1 stacked namespace: stack-two');
  await has(t, 'stack', ['a', 'b', 'taken'], 'as it does');
  await remove(t, 'stack');
});

t.test('a change of the PaasConfig', async (t) => {
  const configure = (spec: object) => cluster.must('PATCH', `/apis/${GROUP}/v1alpha2/paasconfig/config`, { spec });
  await create(cluster, paas('conf', { namespaces: ['n1'], capabilities: ['sso'] }));
  await has(t, 'conf', ['n1', 'sso'], 'before');
  await configure({ capabilities: { sso: { quotas: { defaults: null } } } });
  await has(t, 'conf', ['n1'], 'a capability that loses its quota loses its namespace');
  await configure({ validations: { paasNs: { name: '^[a-z]+$' } } });
  const dryRun = async () =>
    (await cluster.request('POST', `${objects.collectionOf(paasNs('conf-n1/n2'))}?dryRun=All`, paasNs('conf-n1/n2')))
      .status < 300;
  await becomes(t, dryRun, false, 'a pattern holds for new names');
  await configure({ validations: null, capabilities: { sso: { quotas: { defaults: QUOTA } } } });
  await becomes(t, dryRun, true, 'until it is removed');
  await remove(t, 'conf');
});

t.test('a second PaasConfig, and none', async (t) => {
  const path = `/apis/${GROUP}/v1alpha2/paasconfig`;
  const { apiVersion, kind, spec } = await cluster.must('GET', `${path}/config`);
  const second = await cluster.request('POST', path, { apiVersion, kind, metadata: { name: 'second' }, spec });
  t.match(second.body.message, /vpaasconfig.* another PaasConfig/, 'the operator refuses a second, itself');
  await cluster.mustKubectl(['delete', 'paasconfig', 'config']);
  await operator.configure(spec);
  await eventually(() => create(cluster, paas('again', { capabilities: ['sso', 'external'] })));
  await has(t, 'again', ['sso'], 'a new one counts for both');
  await remove(t, 'again');
});

t.test('v1alpha1', { skip: !operator.versions.includes('v1alpha1') && 'this release does not serve it' }, async (t) => {
  const old = (name: string, namespaces: string[], capabilities: object) =>
    paas(name, { namespaces }, { capabilities }, 'v1alpha1');
  await create(
    cluster,
    old('old', ['a', 'argocd'], { argocd: { enabled: false }, sso: { enabled: false }, tekton: { enabled: true } }),
  );
  await has(t, 'old', ['a', 'argocd', 'tekton'], 'a disabled capability has no namespace, and hides none');
  await create(cluster, paasNs('old-argocd/b', { paas: 'old' }, 'v1alpha1'));
  await has(t, 'old', ['a', 'argocd', 'b', 'tekton'], 'a PaasNS');
  await cluster.must('PATCH', pathOf(old('old', [], {})), { spec: { capabilities: { sso: { enabled: true } } } });
  await has(t, 'old', ['a', 'argocd', 'b', 'sso', 'tekton'], 'an update');
  await create(cluster, paas('new', { namespaces: ['a'], capabilities: ['sso'] }));
  await cluster.must('PATCH', pathOf(old('new', [], {})), { spec: { namespaces: ['a', 'b'] } });
  await has(t, 'new', ['a', 'b', 'sso'], 'a v1alpha2 Paas is edited as v1alpha1');
  await remove(t, 'old');

  await create(cluster, namespace('cert-argocd'));
  const cert = old('cert', ['argocd'], { argocd: { enabled: false } });
  t.equal(await store(cert), 'namespace-not-adoptable', "such a name may not be someone else's");
  await cluster.mustKubectl(['create', '-f', '-', '--as=restorer', '--as-group=system:masters'], JSON.stringify(cert));
  await has(t, 'cert', ['argocd'], 'for the operator would take it over');
});

t.test('random hierarchies', async (t) => {
  // Without match conditions, every write of the operator reaches paasgate.
  await register(cluster, webhook, () => ({ ...PATIENT, matchConditions: [] }));
  const names = ['x', 'y', 'b-x', 'b-y', 'sso', 'external'];
  const step = fc.record({
    action: fc.constantFrom('paas', 'paas', 'add', 'add', 'add', 'add', 'add', 'delete'),
    suffix: fc.constantFrom('', '-b'),
    namespaces: fc.subarray(names.slice(0, 4), { maxLength: 2 }),
    capabilities: fc.subarray(['sso', 'tekton', 'external']),
    name: fc.constantFrom(...names, 'p', 'q', 'b-p', 'b-q'),
    pick: fc.nat(),
  });
  const met = new Map<string, number>();

  async function take(w: string, { action, suffix, name, pick, ...spec }) {
    const homes = (await made(w)).map((line) => line.split(' ')[1]);
    const stored = (await itemsAt(`/apis/${GROUP}/v1alpha2/paasns`)).filter(({ metadata }) =>
      homes.includes(metadata.namespace),
    );
    const wanted = paasNs(`${homes[pick % homes.length]}/${name}`);
    const twin = stored.find((one) => pathOf(one) === pathOf(wanted));
    if (action === 'add' && homes.length > 0 && !twin) return store(wanted);
    if (action !== 'paas' && stored.length > 0)
      return cluster.must('DELETE', pathOf(twin ?? stored[pick % stored.length])).then(() => 'deleted');
    const { code, stderr } = await cluster.kubectl(['apply', '-f', '-'], JSON.stringify(paas(w + suffix, spec)));
    return code === 0 ? 'allowed' : (/^(?!Warning).*?\[([-a-z]+)\]/m.exec(stderr)?.[1] ?? stderr);
  }

  const compare = (w: string) => untilEqual(async () => [await drawn(w), await made(w)]);

  async function play(w: string, seed: number) {
    const taken = [];
    for (const next of fc.sample(step, { seed, numRuns: Number(STEPS), unbiased: true })) {
      const verdict = await take(w, next);
      taken.push({ ...next, verdict });
      for (const word of verdict.split(',')) met.set(word, (met.get(word) ?? 0) + 1);
      const [tree, real] = await compare(w);
      if (!isDeepStrictEqual(tree, real)) return t.strictSame(tree, real, `tree of ${w}`, { taken });
    }
    // A namespace that the operator makes late, or makes again, shows only at rest.
    await eventually(
      async () => (await namespacesUnder(w)).every(({ metadata }) => !metadata.deletionTimestamp),
      90_000,
    );
    await sleep(2000);
    t.strictSame(...(await compare(w)), `tree equals the operator's namespaces after each step in ${w}, and at rest`);
  }
  await Promise.all(Array.from({ length: Number(HIERARCHIES) }, (_, i) => play(`w${i}`, Number(SEED) * 1000 + i)));
  t.comment(JSON.stringify(Object.fromEntries(met)));
  const expected = ['allowed', 'deleted', 'namespace-already-claimed', 'namespace-not-adoptable', 'paasns-loop'];
  t.strictSame([...met.keys()].sort(), expected, 'the steps met these verdicts, and no other');
  const { findings } = await cli('audit');
  t.strictSame(
    findings.filter(({ severity }) => severity === 'violation'),
    [],
    'and audit finds no violation',
  );
});

t.test('paasgate denied nothing that the operator did', async (t) => {
  const reviews = webhook.logs().filter(({ user }) => user === OPERATOR_USER);
  t.strictSame([...new Set(reviews.map(({ msg }) => msg))], ['allowed'], `in ${reviews.length} reviews`);
  const refusals = operator.running.output.stderr.split('\n').filter((line) => /\.paasgate\.io|'paasgate-/.test(line));
  t.strictSame(refusals, [], 'the operator logged no refusal by a webhook or a policy');
  t.equal(operator.running.child.exitCode, null, 'and still runs');
  const troubles = webhook.logs().filter(({ level }) => ['warn', 'error'].includes(level));
  t.strictSame(troubles, [], 'and paasgate logged no trouble');
});

t.test('paasgate controller stood down all the while', async (t) => {
  const written = proxy.calls
    .filter(({ method }) => method !== 'GET')
    .map(({ url }) => url.split('/').slice(4, 7).join('/'));
  t.strictSame([...new Set(written)], ['namespaces/paasgate-system/leases'], 'it wrote only its own Lease');
  await operator.running.stop();
  await cluster.mustKubectl(['delete', 'lease', '--all', '--namespace=paas-system']);
  const cause = async () => /has its finalizer/.test(controller.logs().findLast((line) => line.cause).cause);
  await becomes(t, cause, true, "and while the operator is down, that one's finalizers keep it so");
});
