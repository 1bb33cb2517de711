// What a client of the API server waits for.
import { strictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../../../support/cluster.ts';
import { claim, collectionOf, namespace, paas } from '../../../support/objects.ts';
import { eventually } from '../../../support/processes.ts';
import { installPolicies } from '../../../support/storage.ts';
import { create, register, type Webhook } from '../../../support/webhook.ts';
import type { Contenders } from './contenders.ts';
import { quantile, type Target } from './load.ts';
import { celPatch } from './peers.ts';
import { appPod, boundClaim, CLAIM_GROUP, homeOf, newPaasNs, tenantName } from './population.ts';
import { goal, table } from './report.ts';

export const POLICY_FLAGS = [
  '--feature-gates=MutatingAdmissionPolicy=true',
  '--runtime-config=admissionregistration.k8s.io/v1beta1=true',
];

const inNamespace = (name: string) => ({ matchLabels: { 'kubernetes.io/metadata.name': name } });
const POD_RULES = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }];
/** One for each of the peers' targets. */
export const PEER_HOMES = ['peer-0', 'peer-1', 'peer-2'];

function plainWebhook(name: string, { port, ca, path }: Target, fields = {}) {
  const clientConfig = { url: `https://127.0.0.1:${port}${path('/mutate')}`, caBundle: readFileSync(ca, 'base64') };
  const webhook = {
    name: `${name}.example.com`,
    clientConfig,
    rules: POD_RULES,
    namespaceSelector: inNamespace(name),
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    ...fields,
  };
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name },
    webhooks: [webhook],
  };
}

async function createPolicy(cluster: Cluster, name: string) {
  const api = '/apis/admissionregistration.k8s.io/v1beta1';
  const matchConstraints = { namespaceSelector: inNamespace(name), resourceRules: POD_RULES };
  const mutations = [{ patchType: 'JSONPatch', jsonPatch: { expression: celPatch() } }];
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

/** Installs all of paasgate's admission objects for Pods, and has them leave these namespaces alone. */
async function installBeside(cluster: Cluster, webhook: Webhook, others: string[]) {
  await installPolicies(cluster);
  await register(cluster, webhook);
  const names = ['mutatingwebhookconfiguration/paasgate', 'validatingadmissionpolicy/paasgate-hold'];
  const stored = await cluster.mustKubectl(['get', ...names, '--output=json']);
  const exempt = ['kube-system', ...others].map((name) => `"${name}"`).join();
  await cluster.mustKubectl(['replace', '-f', '-'], stored.replaceAll('"kube-system"', exempt));
}

const dryRun = (cluster: Cluster, object) => cluster.request('POST', `${collectionOf(object)}?dryRun=All`, object);
const podCall =
  (cluster: Cluster, object, group?: number): Call =>
  async () =>
    strictEqual((await dryRun(cluster, object)).body.spec.securityContext.fsGroup, group);

export async function compareEndToEnd(cluster: Cluster, webhook: Webhook, contenders: Contenders, tenants: number) {
  await compareAddedLatency(cluster, webhook, contenders);
  await countRoundTrips(cluster, tenants);
}

async function compareAddedLatency(cluster: Cluster, webhook: Webhook, { paasgate, bare, peers }: Contenders) {
  const others = ['plain', 'policy', 'bare', 'conditioned', 'lean', ...PEER_HOMES];
  await create(cluster, ...[...others, 'paasgate', 'empty', 'crowded'].map((name) => namespace(name)));
  await create(
    cluster,
    ...['paasgate/data', 'lean/data'].flatMap(boundClaim),
    ...Array.from({ length: 20 }, (_, index) => boundClaim(`crowded/data-${index}`)).flat(),
    plainWebhook('bare', bare),
    // These two show what the API server spends on having any matchCondition, and on paasgate's.
    plainWebhook('conditioned', bare, { matchConditions: [{ name: 'always', expression: 'true' }] }),
    plainWebhook('lean', paasgate),
    ...peers.map((peer, index) => plainWebhook(PEER_HOMES[index], peer)),
  );
  await createPolicy(cluster, 'policy');
  await installBeside(cluster, webhook, others);

  const injected = (home: string) => podCall(cluster, appPod(home), CLAIM_GROUP);
  const withData = await addedBy('A dry-run Pod through the API server', {
    'no admission': podCall(cluster, appPod('plain')),
    MutatingAdmissionPolicy: injected('policy'),
    'bare Fastify': injected('bare'),
    'bare Fastify, with the matchCondition `true`': injected('conditioned'),
    'paasgate, no matchCondition': injected('lean'),
    paasgate: injected('paasgate'),
    ...Object.fromEntries(peers.map(({ name }, index) => [name, injected(PEER_HOMES[index])])),
  });
  goal('added latency over bare Fastify', withData.paasgate / withData['bare Fastify'], { atMost: 1.1 });
  for (const { name } of peers) goal(`added latency over ${name}`, withData.paasgate / withData[name], { atMost: 1 });

  const [alone, crowded] = ['paasgate', 'paasgate, beside 20 claims with a group'];
  const without = await addedBy('One with no data volume', {
    'no admission': podCall(cluster, appPod('plain', [])),
    [alone]: podCall(cluster, appPod('empty', [])),
    [crowded]: podCall(cluster, appPod('crowded', [])),
  });
  goal(`ms added by ${alone}`, without[alone], { atMost: 0.3 });
  goal(`ms added by ${crowded}`, without[crowded], { atMost: 1.5 });
}

/** The milliseconds that each call takes beyond the first. */
async function addedBy(title: string, calls: Record<string, Call>) {
  await eventually(() => Promise.all(Object.values(calls).map((call) => call(0))));
  await medians(calls, 100);
  const ms = await medians(calls, 600);
  const rows = Object.entries(ms).map(
    ([name, time]) => [name, { ms: time, added: time - Object.values(ms)[0] }] as const,
  );
  table(title, Object.fromEntries(rows));
  return Object.fromEntries(rows.map(([name, { added }]) => [name, added]));
}

/** These are stored, since a dry run reserves nothing. Each path is set against the same write from the cache. */
async function countRoundTrips(cluster: Cluster, tenants: number) {
  const rounds = 150;
  const half = tenants / 2;
  for (let tenant = 0; tenant < half; tenant++) await create(cluster, paas(`${tenantName(tenant)}-rival`));
  for (let round = 0; round < rounds; round++)
    await create(cluster, claim(`${homeOf(round % half)}/fresh-${round}`, { storageClassName: 'disk' }));
  const write =
    (objectFor, status = 201, group?: number): Call =>
    async (round) => {
      const object = objectFor(round);
      const { body, status: answered } = await cluster.request('POST', collectionOf(object), object);
      strictEqual(answered, status);
      strictEqual(body.spec?.securityContext?.fsGroup, group);
    };
  const podOn = (home: string, name: string) => ({
    ...appPod(home, [name]),
    metadata: { namespace: home, generateName: 'app-' },
  });
  const unrivalled = (round: number) => homeOf(half + (round % half));
  const ms = await medians(
    {
      'a round trip: a Pod with no admission': write(() => podOn('plain', 'data')),
      'a PaasNS from the cache': write((round) => newPaasNs(unrivalled(round), `x${round}`)),
      'a Pod from the cache': write((round) => podOn(unrivalled(round), 'data'), 201, CLAIM_GROUP),
      'a denial': write((round) => ({ ...newPaasNs(unrivalled(round)), spec: { groups: ['nobody'] } }), 422),
      'a PaasNS with a rival': write((round) => newPaasNs(homeOf(round % half), `rival-x${round}`)),
      'a first Pod': write((round) => podOn(homeOf(round % half), `fresh-${round}`), 201, 65532),
    },
    rounds,
    10,
  );
  table('Paths that read live', Object.fromEntries(Object.entries(ms).map(([name, time]) => [name, { ms: time }])));
  for (const [name, cached] of [
    ['a denial', 'a PaasNS from the cache'],
    ['a PaasNS with a rival', 'a PaasNS from the cache'],
    ['a first Pod', 'a Pod from the cache'],
  ]) {
    goal(`round trips added by ${name}`, (ms[name] - ms[cached]) / Object.values(ms)[0], { atMost: 2 });
  }
}
