import t from 'tap';
import { paasgate } from '../support/cli.ts';
import { startCluster } from '../support/cluster.ts';
import { installPaasCrds, removePaasCrds } from '../support/crds.ts';
import * as objects from '../support/objects.ts';
import { eventually } from '../support/processes.ts';
import { untilCurrent } from '../support/verdicts.ts';
import { create, register, startWebhook } from '../support/webhook.ts';
import { stringify } from '../support/yaml.ts';

const { claim, csiDriver, namespace, pathOf, pod, storageClass } = objects;
const cluster = await startCluster();
const webhook = await startWebhook(cluster, { settings: { paas: { exempt: { users: ['velero'] } } } });
t.teardown(() => Promise.all([webhook.stop(), cluster.stop()]));
await register(cluster, webhook);

const yaml = (documents: object[]) => documents.map((document) => stringify(document)).join('---\n');
const apply = (documents: object[], ...flags: string[]) =>
  cluster.kubectl(['apply', '-f', '-', ...flags], yaml(documents));
const eventsIn = async (name: string) => (await cluster.must('GET', `/api/v1/namespaces/${name}/events`)).items;

t.test('with no Paas CRDs it is ready, and injects', async (t) => {
  const [, , , stored] = await create(
    cluster,
    csiDriver('file.test', 'File'),
    storageClass('file', 'file.test'),
    claim('default/data', { storageClassName: 'file' }),
    pod('default/app', ['data']),
  );
  t.equal(stored.spec.securityContext.fsGroup, 65532);
});

for (const version of ['v1alpha1', 'v1alpha2']) {
  t.test(`once the CRDs appear in ${version}`, async (t) => {
    await installPaasCrds(cluster, version);
    t.teardown(() => removePaasCrds(cluster));
    // Namespaces cannot be deleted without a controller, so each version has names of its own.
    const p = `team${version.at(-1)}`;
    const paas = (name: string, spec = {}) => objects.paas(name, spec, version);
    const paasNs = (place: string, spec = {}) => objects.paasNs(place, { paas: p, ...spec }, version);
    const base = { capabilities: ['argocd'], namespaces: ['ns1'], groups: ['developers'] };

    async function denies(object, rule: string, reason: RegExp) {
      const { code, stderr } = await apply([object]);
      t.equal(code, 1, `${rule}: denied`);
      t.match(stderr, `[${rule}]`);
      t.match(stderr, reason);
    }
    async function allows(documents: object[], warning: RegExp = /^$/) {
      const { code, stderr } = await apply(documents);
      t.equal(code, 0, `allowed: ${documents.map(({ metadata }) => metadata.name)}`);
      t.match(stderr, warning);
    }

    await denies(paasNs('default/early'), 'paasns-outside-hierarchy', /"default" belongs to no Paas/);
    await allows([
      paas(p, base),
      namespace(`${p}-argocd`, p),
      namespace(`${p}-ns1`, p),
      paasNs(`${p}-argocd/first`, { groups: ['developers'] }),
      namespace(`${p}-first`, p),
      paasNs(`${p}-first/stacked`),
      namespace(`${p}-stacked`, p),
    ]);
    await eventually(async () => (await webhook.metric('paasgate_cache_objects', { resource: 'paasns' })) === 2);
    await untilCurrent(webhook);

    const reads = await webhook.metric('paasgate_live_reads_total');
    await allows([paasNs(`${p}-stacked/cached`)]);
    t.equal(await webhook.metric('paasgate_live_reads_total'), reads, 'an allowed PaasNS needs no read');

    await denies(paasNs(`${p}-ns1/x`, { paas: 'other' }), 'paasns-wrong-paas', new RegExp(`Set spec.paas to "${p}"`));
    await denies(paasNs(`${p}-stacked/first`), 'paasns-loop', /is stacked on/);
    await denies(paasNs(`${p}-ns1/${'x'.repeat(60)}`), 'invalid-namespace-name', /at most 57 characters, 3 fewer/);

    const both = await apply([paasNs(`${p}-ns1/a.b`, { groups: ['develpers'] })]);
    t.match(both.stderr, /\* spec\.groups\[0\]: \[unknown-group\] .* Did you mean "developers"\?/, 'all at once');
    t.match(both.stderr, /\* metadata\.name: \[invalid-namespace-name\] .* is no DNS label/);

    await create(cluster, namespace(`${p}-legacy`));
    const { stderr: advice } = await apply([paasNs(`${p}-ns1/legacy`)]);
    t.match(advice, '[namespace-not-adoptable]');
    await cluster.mustKubectl(/kubectl (annotate .*)/.exec(advice)![1].split(' '));
    await allows([paasNs(`${p}-ns1/legacy`)]);

    const collision = await apply([paas(`${p}-b`, { namespaces: ['c'] }), paasNs(`${p}-ns1/b-c`)]);
    t.match(collision.stdout, `${p}-b created`, 'of two claims in one apply, the first passes');
    t.match(collision.stderr, /\[namespace-already-claimed\] .* is already claimed by another Paas/);
    t.notMatch(collision.stderr, `"${p}-b"`, 'and the rival is not named');
    t.ok(
      webhook.logs().some(({ detail }) => detail?.includes(`claimed by ${p}-b`)),
      'except in the log',
    );
    await denies(paas(p, { ...base, namespaces: ['ns1', 'b-c'] }), 'namespace-already-claimed', /spec\.namespaces/);

    await allows([paasNs(`${p}-ns1/first`)], /Warning: paasgate: \[duplicate-claim\] .* the PaasNS of this name/);
    await cluster.must('DELETE', pathOf(paasNs(`${p}-ns1/first`)));
    await eventually(async () => (await webhook.metric('paasgate_cache_objects', { resource: 'paasns' })) === 4);
    const deletion = await cluster.kubectl(['delete', '-n', `${p}-argocd`, 'paasns/first', '--dry-run=server']);
    t.match(deletion.stderr, `also deletes 2 stacked namespaces: ${p}-stacked, ${p}-cached`);
    const drop = await apply([paas(p, { ...base, capabilities: [] })], '--dry-run=server');
    t.match(drop.stderr, `Dropping "${p}-argocd" also deletes 3 stacked namespaces`);

    t.test('a denial leaves one counted Event, and a dry run none', async (t) => {
      await create(cluster, namespace(`${p}0`));
      await apply([paasNs(`${p}0/dry`)], '--dry-run=server');
      for (let i = 0; i < 3; i++)
        await cluster.request('POST', objects.collectionOf(paasNs(`${p}0/x`)), paasNs(`${p}0/x`));
      const events = await eventually(
        async () => (await eventsIn(`${p}0`)).some(({ count }) => count === 3) && eventsIn(`${p}0`),
      );
      t.equal(events.length, 1);
      t.match(events[0], {
        type: 'Warning',
        reason: 'Denied',
        involvedObject: { kind: 'PaasNS', name: 'x' },
        message: '[paasns-outside-hierarchy]',
      });
    });

    t.test('an exempt user gets a warning, and the old violation stays editable', async (t) => {
      const orphan = paasNs('default/restored');
      const { code, stderr } = await apply([orphan], '--as=velero', '--as-group=system:masters');
      t.equal(code, 0);
      t.match(stderr, /Warning: paasgate: \[paasns-outside-hierarchy\] Would be denied/);
      t.equal((await apply([paasNs('default/restored', { groups: ['any'] })])).code, 0);
    });

    t.test('the active PaasConfig gives the pattern', async (t) => {
      const secret = { name: 'x', namespace: 'x' };
      const required = {
        decryptKeySecret: secret,
        ...(version === 'v1alpha1' && { groupsynclist: secret, clusterwide_argocd_namespace: 'x' }),
      };
      const config = objects.paasConfig({ ...required, validations: { paasNs: { name: '^[a-z]+$' } } }, true, version);
      await create(cluster, config);
      await cluster.must('PATCH', `${pathOf(config)}/status`, { status: config.status });
      const denial = await eventually(async () => (await apply([paasNs(`${p}-ns1/n0`)], '--dry-run=server')).stderr);
      t.match(denial, '[invalid-namespace-name] The name "n0" does not match this cluster\'s pattern ^[a-z]+$');

      await cluster.must('PATCH', pathOf(config), { spec: { validations: { paasNs: { name: '(?=x)' } } } });
      const logged = await eventually(() => webhook.logs().find(({ rule }) => rule === 'invalid-pattern'));
      t.match(
        logged,
        { field: 'spec.validations.paasNs.name', msg: /"\(\?=x\)" does not compile/ },
        'a broken one is logged',
      );
      const connect = `--kubeconfig=${cluster.kubeconfig}`;
      const reported = /not checked \[invalid-pattern\] PaasConfig .*, spec.validations.paasNs.name/;
      t.match((await paasgate(['audit', connect])).stdout, reported, 'audited');
      const check = (...flags) => paasgate(['check', '-f', '-', ...flags], { input: yaml([paas('other')]) });
      t.match(await check('--cluster', connect), { code: 0, stdout: reported }, 'and checked');
      t.match(await check('--cluster', connect, '--strict'), { code: 1 });
      const file = yaml([objects.paasConfig({ validations: { paasNs: { name: '(' } } }, true, version)]);
      t.match(
        await paasgate(['check', '-f', '-', '--strict'], { input: file }),
        { code: 1, stdout: reported },
        'in a file too',
      );
    });

    t.test('a Paas that is being deleted takes no PaasNS, and its finalizer comes off', async (t) => {
      const path = pathOf(paas(p));
      await cluster.must('PATCH', path, { metadata: { finalizers: ['test.paasgate.io/hold'] } });
      await cluster.must('DELETE', path);
      const denial = await eventually(async () => (await apply([paasNs(`${p}-ns1/late`)], '--dry-run=server')).stderr);
      t.match(denial, `[paas-terminating] Paas "${p}" is being deleted`);
      await cluster.must('PATCH', path, { metadata: { finalizers: null } });
      t.equal((await cluster.request('GET', path)).status, 404);
    });
  });
}
