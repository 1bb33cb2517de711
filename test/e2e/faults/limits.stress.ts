// Floods and bodies that are built to hurt, against one process with the heap that Node takes under the Pod's limit.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { connect } from 'node:net';
import t from 'tap';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { agentFor, send } from '../../support/https.ts';
import { paas, paasNs, pod, review } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { create, manifest, register, startWebhook } from '../../support/webhook.ts';
import { startApiProxy } from '../../support/api-proxy.ts';
import { createTenant, STORAGE, verdictOn } from '../../support/verdicts.ts';

const MIB = 2 ** 20;
const LIMIT_MIB = parseInt(
  manifest('base/deployment.yaml')[0].spec.template.spec.containers[0].resources.limits.memory,
);
const cluster = await startCluster();
await installPaasCrds(cluster);
await create(cluster, ...STORAGE);
for (const name of ['loud', 'quiet']) await createTenant(cluster, name);
const proxy = await startApiProxy(cluster);
const env = { NODE_OPTIONS: `--max-old-space-size=${LIMIT_MIB / 2}` };
const webhook = await startWebhook(cluster, { kubeconfig: proxy.kubeconfig, env });
t.teardown(() => Promise.all([webhook.stop(), proxy.stop(), cluster.stop()]));
await register(cluster, webhook);

const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
const app = pod('quiet-app/app', ['data']);
/** A Pod's review, with this JSON in a field that nothing reads. */
const carrying = (json: string) => JSON.stringify(review({ ...app, extra: 0 })).replace('"extra":0', `"extra":${json}`);
const ofSize = (bytes: number) => carrying(`"${'x'.repeat(bytes - carrying('""').length)}"`);
const empties = (count: number) => carrying(`[${'{},'.repeat(count)}0]`);
const post = (body: unknown, headers = {}) => webhook.post('/mutate?timeout=30s', body, headers);
const PATCHED = { status: 200, body: { response: { patchType: 'JSONPatch' } } };

/** Declares a body, sends only its start, and resolves to the status of the answer. */
function stall(length: number, timeout: string) {
  const headers = { 'content-type': 'application/json', 'content-length': length };
  const call = request(`${webhook.url}/mutate?timeout=${timeout}`, { method: 'POST', agent: webhook.agent, headers });
  call.write('{');
  const status = new Promise((resolve) =>
    call.on('response', ({ statusCode }) => resolve(statusCode)).on('error', resolve),
  );
  return { status, hangUp: () => call.destroy() };
}

t.test('a flood of denials from one tenant', async (t) => {
  const flood = 2000;
  const startedAt = performance.now();
  proxy.calls.length = 0;
  let sent = 0;
  const codes = new Set();
  const loud = times(200, async () => {
    while (sent++ < flood) {
      const denied = paasNs(`loud-app/n${sent}`, { groups: ['nobody'] });
      codes.add((await webhook.post('/validate?timeout=30s', review(denied))).body.response.status.code);
    }
  });
  await eventually(() => codes.size > 0);
  const others = [paasNs('quiet-app/x'), paasNs('quiet-app/x', { groups: ['nobody'] }), app];
  const verdicts = await Promise.all(others.map((object) => verdictOn(cluster, object)));
  t.strictSame(verdicts, ['allowed', 'unknown-group', '2000'], 'starves no other');
  await Promise.all(loud);
  const seconds = (performance.now() - startedAt) / 1000;
  t.strictSame([...codes], [422], 'is denied');

  const reads = proxy.calls.filter(({ method, isWatch }) => method === 'GET' && !isWatch).length;
  t.ok(reads < flood / 4, `shares its reads: ${reads}`);
  const writes = proxy.calls.filter(({ url }) => url.includes('/events')).length;
  t.ok(writes > 0 && writes <= 26 + seconds / 5, `leaves few Events: ${writes}`);
  const lines = (namespace: string) => webhook.logs().filter((line) => line.namespace === namespace).length;
  t.ok(lines('loud-app') <= 101 + 2 * seconds, `and few log lines: ${lines('loud-app')}`);
  t.equal(await eventually(() => lines('quiet-app')), 1, "which hide no other's");
  t.equal(await webhook.metric('paasgate_log_lines_dropped_total'), flood - lines('loud-app'), 'the rest are counted');
});

t.test('when the reviews that wait take too much memory, only their own namespace is turned away', async (t) => {
  proxy.fault = ({ url }) => (url.includes('loud') ? 'hang' : undefined);
  t.teardown(() => proxy.cut());
  const bulky = { ...paasNs('loud-app/x', { groups: times(1000, () => 'g') }), extra: times(19_000, () => ({})) };
  const body = JSON.stringify(review(bulky));
  const answers = times(120, () => webhook.post('/validate?timeout=30s', body));
  t.match((await Promise.race(answers)).body.response.status, { code: 503, message: 'too many requests are waiting' });
  t.equal(await verdictOn(cluster, paasNs('quiet-app/x', { groups: ['nobody'] })), 'unknown-group');
  t.equal(await verdictOn(cluster, paasNs('loud-app/x')), 'allowed', 'and the cache still answers there');
  proxy.cut(() => 403);
  await Promise.all(answers);
});

t.test('bodies up to the limits work', async (t) => {
  t.match(await post(ofSize(7 * MIB)), PATCHED);
  t.match(await post(ofSize(MIB), { 'transfer-encoding': 'chunked' }), PATCHED);
  t.match(await post(carrying(`"${'[{,\\"'.repeat(600_000)}\\\\"`)), PATCHED, 'what is in a string does not count');
  t.match(await post(carrying(`${'['.repeat(9999)}${']'.repeat(9999)}`)), PATCHED);
  const large = review(paas('large', { namespaces: times(50_000, (index) => `N${index}`) }));
  t.match((await webhook.post('/validate?timeout=30s', large)).body.response.status, { code: 422 });
});

t.test('past a limit, the refusal names it', async (t) => {
  t.equal(await stall(7 * MIB + 1, '30s').status, 413, 'before the body is sent');
  for (const [body, message] of [
    [carrying(`${'['.repeat(10_000)}${']'.repeat(10_000)}`), 'nested deeper than 10002 levels'],
    [empties(2_000_000), 'more than 500000 JSON values'],
  ]) {
    t.match(await post(body), { status: 413, body: { message } });
  }
  const names = (count: number) => times(count, (index) => `n${index}`);
  for (const [object, message] of [
    [paasNs('loud-app/x', { groups: names(1001) }), 'spec.groups must NOT have more than 1000 items'],
    [paas('x', { namespaces: names(50_001) }), 'spec.namespaces must NOT have more than 50000'],
    [paas('x', { namespaces: names(50_001) }, 'v1alpha1'), 'spec.namespaces must NOT have more than 50000'],
    [paas('x', { capabilities: names(1001) }), 'spec.capabilities must NOT have more than 1000'],
    [pod('loud-app/x', names(5001)), 'spec.volumes must NOT have more than 5000 items'],
  ]) {
    const route = object.kind === 'Pod' ? '/mutate' : '/validate';
    t.match(await webhook.post(route, review(object)), { status: 400, body: { message } }, message);
  }
  t.match(
    await verdictOn(cluster, paasNs('loud-app/x', { groups: names(1001) })),
    'more than 1000 items',
    'to the user',
  );
  t.equal(await verdictOn(cluster, pod('loud-app/x', names(5001))), 'unchecked', 'and such a Pod is admitted');
});

t.test('a slow body is refused, and holds up only large ones', async (t) => {
  t.equal(await stall(100, '1s').status, 408);
  const hogs = times(2, () => stall(7 * MIB, '30s'));
  await eventually(async () => (await stall(MIB, '1s').status) === 503);
  t.match(await post(review(app)), PATCHED);
  const patient = post(ofSize(3 * MIB));
  for (const hog of hogs) hog.hangUp();
  t.match(await patient, PATCHED, 'which get their turn when it goes');
});

t.test('many large bodies at once take turns', async (t) => {
  const [long, dense] = [Buffer.from(ofSize(7 * MIB)), Buffer.from(empties(499_000))];
  const answers = await Promise.all(times(32, (index) => post(index % 4 ? long : dense)));
  t.strictSame(new Set(answers.map(({ status }) => status)), new Set([200]));
});

t.test('a large review keeps its turn when its caller hangs up', async (t) => {
  proxy.calls.length = 0;
  proxy.fault = ({ url }) => (url.includes('loud') ? 'hang' : undefined);
  const agent = agentFor({ ca: webhook.tls.ca });
  for (const name of ['first', 'second']) {
    const body = review({ ...pod('loud-app/x', [`loud-${name}`]), extra: 'x'.repeat(3 * MIB) });
    send(`${webhook.url}/mutate?timeout=30s`, { agent, body }).catch(() => {});
    await eventually(() => proxy.calls.some(({ url }) => url.includes(name)));
  }
  agent.destroy();
  t.equal(await stall(MIB, '1s').status, 503);
  proxy.cut();
  t.match(await post(ofSize(3 * MIB)), PATCHED, 'until it is decided');
});

t.test('a flood of refusals does not flood the log', async (t) => {
  const startedAt = performance.now();
  const lines = () => webhook.logs().filter(({ msg }) => msg === 'refused a request').length;
  const before = lines();
  for (let sent = 0; sent < 500; sent++) await post('{');
  t.ok(lines() - before <= 101 + (performance.now() - startedAt) / 500);
});

t.test('past the limit, the oldest connections that have called no webhook are closed', async (t) => {
  webhook.agent.destroy();
  await post(review(app));
  const [inUse] = Object.values(webhook.agent.freeSockets).flat();
  let closed = 0;
  const sockets = [];
  while (sockets.length < 1010) {
    const socket = connect(webhook.port, '127.0.0.1').on('close', () => closed++);
    sockets.push(socket.on('error', () => {}).resume());
    await once(socket, 'connect');
  }
  await eventually(() => closed >= 10);
  t.ok(closed < 100, 'and only those');
  t.notOk(inUse.destroyed, 'an older one that has called stays');
  webhook.agent.destroy();
  t.match(await post(review(app)), PATCHED, 'and a new caller gets in');
  for (const socket of sockets) socket.destroy();
});

t.test("all of that fits in the Pod's memory", { skip: process.platform !== 'linux' }, async (t) => {
  const peakMiB = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${webhook.program.child.pid}/status`, 'utf8'))[1] / 1024;
  t.ok(peakMiB < 0.75 * LIMIT_MIB, `at most ${Math.round(peakMiB)} of ${LIMIT_MIB} MiB`);
});
