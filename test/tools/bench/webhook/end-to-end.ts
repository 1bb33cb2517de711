// What a client of the API server waits for.
import { strictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../../../support/cluster.ts';
import { claim, collectionOf, GROUP, namespace, paas } from '../../../support/objects.ts';
import { eventually } from '../../../support/processes.ts';
import { create, manifest, register, type Webhook } from '../../../support/webhook.ts';
import { quantile, type Target } from './load.ts';
import { appPod, boundClaim, CLAIM_GROUP, homeOf, newPaasNs, tenantName } from './population.ts';
import { goal, table } from './report.ts';

export const POLICY_FLAGS = [
  '--feature-gates=MutatingAdmissionPolicy=true',
  '--runtime-config=admissionregistration.k8s.io/v1beta1=true',
];

const inNamespace = (name: string) => ({ matchLabels: { 'kubernetes.io/metadata.name': name } });
const POD_RULES = manifest('base/webhooks.yaml').find(({ kind }) => kind.startsWith('Mutating')).webhooks[0].rules;

function plainWebhook(name: string, { port, ca, path }: Target) {
  const clientConfig = { url: `https://127.0.0.1:${port}${path('/mutate')}`, caBundle: readFileSync(ca, 'base64') };
  const webhook = {
    name: `${name}.example.com`,
    clientConfig,
    rules: POD_RULES,
    namespaceSelector: inNamespace(name),
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name },
    webhooks: [webhook],
  };
}

async function createPolicy(cluster: Cluster, name: string) {
  const expression = `[JSONPatch{op: "add", path: "/spec/securityContext/fsGroup", value: ${CLAIM_GROUP}}, JSONPatch{op: "add", path: "/spec/securityContext/fsGroupChangePolicy", value: "OnRootMismatch"}]`;
  const api = '/apis/admissionregistration.k8s.io/v1beta1';
  const matchConstraints = { namespaceSelector: inNamespace(name), resourceRules: POD_RULES };
  const mutations = [{ patchType: 'JSONPatch', jsonPatch: { expression } }];
  await cluster.must('POST', `${api}/mutatingadmissionpolicies`, {
    metadata: { name },
    spec: { matchConstraints, mutations, reinvocationPolicy: 'Never' },
  });
  await cluster.must('POST', `${api}/mutatingadmissionpolicybindings`, {
    metadata: { name },
    spec: { policyName: name },
  });
}

type Call = (round: number) => Promise<void>;

/** Median milliseconds of each call, made one at a time and in turn. */
async function medians(calls: Record<string, Call>, rounds: number, pauseMs = 0) {
  const times = Object.fromEntries(Object.keys(calls).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    // The order turns, so that no call always pays for the garbage of the same other.
    for (const [name, call] of Object.entries(calls).map((_, i, all) => all[(i + round) % all.length])) {
      const startedAt = performance.now();
      await call(round);
      times[name].push(performance.now() - startedAt);
      if (pauseMs) await sleep(pauseMs);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, quantile(all, 0.5)]));
}

export async function compareEndToEnd(
  cluster: Cluster,
  webhook: Webhook,
  { paasgate, pepr, bare }: Record<string, Target>,
  tenants: number,
) {
  const dryRun = (object) => cluster.request('POST', `${collectionOf(object)}?dryRun=All`, object);
  const podCall =
    (object, group?: number): Call =>
    async () =>
      strictEqual((await dryRun(object)).body.spec.securityContext.fsGroup, group);
  const optedOut = { labels: { 'paasgate.io/inject': 'never' } };
  await create(cluster, ...['plain', 'policy', 'bare', 'pepr'].map((name) => namespace(name, undefined, optedOut)));
  await create(
    cluster,
    namespace('paasgate'),
    ...boundClaim('paasgate/data'),
    plainWebhook('bare', bare),
    plainWebhook('pepr', pepr),
  );
  await createPolicy(cluster, 'policy');
  // The others have no matchConditions. This shows what the API server spends on paasgate's.
  await create(cluster, namespace('lean'), ...boundClaim('lean/data'), plainWebhook('lean', paasgate));
  await register(cluster, webhook);
  const notLean = { op: 'add', path: '/webhooks/0/namespaceSelector/matchExpressions/0/values/-', value: 'lean' };
  await cluster.mustKubectl([
    'patch',
    'mutatingwebhookconfiguration/paasgate',
    '--type=json',
    '-p',
    JSON.stringify([notLean]),
  ]);

  const calls = {
    'no webhook': podCall(appPod('plain')),
    MutatingAdmissionPolicy: podCall(appPod('policy'), CLAIM_GROUP),
    'bare Fastify': podCall(appPod('bare'), CLAIM_GROUP),
    paasgate: podCall(appPod('paasgate'), CLAIM_GROUP),
    'paasgate, no matchConditions': podCall(appPod('lean'), CLAIM_GROUP),
    Pepr: podCall(appPod('pepr'), CLAIM_GROUP),
  };
  await eventually(() => Promise.all(Object.values(calls).map((call) => call(0))));
  await medians(calls, 100);
  const ms = await medians(calls, 600);
  const added = (name: string) => ms[name] - ms['no webhook'];
  table(
    'A dry-run Pod through the API server',
    Object.fromEntries(Object.keys(ms).map((name) => [name, { ms: ms[name], added: added(name) }])),
  );
  goal('added latency over Pepr', added('paasgate') / added('Pepr'), { atMost: 0.5 });

  // Half of the tenants get a rival. The calls are paced, and go round the tenants, to stay within the limits on reads.
  const half = tenants / 2;
  for (let tenant = 0; tenant < half; tenant++) {
    await create(
      cluster,
      paas(`${tenantName(tenant)}-rival`),
      claim(`${homeOf(tenant)}/fresh`, { storageClassName: 'disk' }),
    );
  }
  const paasNsCall =
    (objectFor, status: number): Call =>
    async (round) =>
      strictEqual((await dryRun(objectFor(round % half))).status, status);
  const live = await medians(
    {
      'round trip (a dry run with no webhook)': calls['no webhook'],
      'PaasNS from the cache': paasNsCall((tenant) => newPaasNs(homeOf(half + tenant)), 201),
      'Pod from the cache': calls.paasgate,
      'a denial': paasNsCall((tenant) => ({ ...newPaasNs(homeOf(half + tenant)), spec: { groups: ['nobody'] } }), 422),
      'a rival Paas': paasNsCall((tenant) => newPaasNs(homeOf(tenant), 'rival-x'), 201),
      'its list of PaasNS by name, alone': () =>
        cluster.must('GET', `/apis/${GROUP}/v1alpha2/paasns?fieldSelector=metadata.name=x`),
      'a fresh claim': (round) => podCall(appPod(homeOf(round % half), ['fresh']), 65532)(round),
    },
    150,
    25,
  );
  table('Paths that read live', Object.fromEntries(Object.entries(live).map(([name, ms]) => [name, { ms }])));
  for (const [name, cached] of [
    ['a denial', 'PaasNS'],
    ['a rival Paas', 'PaasNS'],
    ['a fresh claim', 'Pod'],
  ]) {
    goal(`round trips added by ${name}`, (live[name] - live[`${cached} from the cache`]) / Object.values(live)[0], {
      atMost: 3,
    });
  }
}
