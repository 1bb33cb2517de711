// `make bench-controller`: how fast namespaces arrive, and what a restart costs. Arguments pick parts.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:https';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { observe, RBAC, team, untilIdle } from '../../e2e/controller/support.ts';
import { startController } from '../../support/controller.ts';
import { agentFor } from '../../support/https.ts';
import { collectionOf, namespace, paasNs } from '../../support/objects.ts';
import { startPlatform } from '../../support/platform.ts';
import { eventually } from '../../support/processes.ts';
import { create } from '../../support/webhook.ts';
import { inParallel } from './measure.ts';
import { goal, table } from './webhook/report.ts';

const RUNS = Number(process.env.RUNS ?? 3);
const NAMESPACES = Number(process.env.NAMESPACES ?? 5000);
const quota = { 'limits.cpu': '100', 'limits.memory': '100Gi' };

const { cluster, controller, stop } = await startPlatform();
const { ready } = observe(cluster);
const range = (length: number) => Array.from({ length }, (_, index) => index);
const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];
const declaring = (name: string, size: number) =>
  team(name, { quota, namespaces: Object.fromEntries(range(size).map((index) => [`n${index}`, {}])) });

async function timed(work: () => Promise<unknown>) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** Resolves once the watch is open. A poll would take the CPU from what is being timed. */
async function nextBindings(count: number) {
  const { metadata } = await cluster.must('GET', `${RBAC}/rolebindings?limit=1`);
  const url = `${cluster.url}${RBAC}/rolebindings?watch=true&resourceVersion=${metadata.resourceVersion}`;
  const [response] = await once(get(url, { agent: agentFor(cluster.admin) }), 'response');
  async function follow() {
    for await (const line of createInterface(response)) if (JSON.parse(line).type === 'ADDED' && --count === 0) break;
    response.destroy();
  }
  return { seen: follow() };
}

async function settle() {
  await untilIdle(controller);
  await sleep(1000);
}

/** From a member's PaasNS until the API server admits that member's first object in the namespace. */
async function one() {
  const post = (path: string, body: object) => cluster.request('POST', path, body, { 'impersonate-user': 'solo' });
  const times = [];
  for (const index of range(25)) {
    const object = paasNs(`solo-n0/more${index}`);
    await untilIdle(controller);
    const { seen } = await nextBindings(1);
    const first = () => post(`/api/v1/namespaces/solo-more${index}/configmaps`, { metadata: { name: 'first' } });
    times.push(
      await timed(async () => {
        await post(collectionOf(object), object);
        await seen;
        while ((await first()).status !== 201);
      }),
    );
  }
  table('One namespace', { 'until it is usable, ms': { median: median(times), slowest: Math.max(...times) } });
  goal('ms until one namespace is usable', median(times), { atMost: 100 });
}

/** Each way ends when the last of 300 RoleBindings is stored. The controller writes that after the quota. */
async function many() {
  const thirds = (name: string) => range(3).map((third) => `${name}x${third}`);
  const ways = {
    'bare writes': (name: string) => () =>
      inParallel(range(300), async (index) => {
        const metadata = { name: 'bare', namespace: `${name}-${index}` };
        await create(cluster, namespace(metadata.namespace));
        await create(cluster, { apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard: quota } });
        await cluster.must('POST', `${RBAC}/namespaces/${metadata.namespace}/rolebindings`, {
          metadata,
          roleRef: { kind: 'ClusterRole', name: 'admin' },
          subjects: [{ kind: 'User', name }],
        });
      }),
    '3 Paas that name 100 each': (name: string) => () =>
      create(cluster, ...thirds(name).map((paas) => declaring(paas, 100))),
    async '300 PaasNS in 3 Paas'(name: string) {
      await ready(...(await create(cluster, ...thirds(name).map((paas) => declaring(paas, 1)))));
      const objects = range(100).flatMap((index) => thirds(name).map((paas) => paasNs(`${paas}-n0/more${index}`)));
      return () => inParallel(objects, (object) => create(cluster, object));
    },
  };
  const times = Object.keys(ways).map(() => []);
  for (const run of range(RUNS)) {
    for (const [index, prepare] of Object.values(ways).entries()) {
      const work = await prepare(`run${run}way${index}`);
      await settle();
      const { seen } = await nextBindings(300);
      times[index].push(await timed(() => Promise.all([work(), seen])));
    }
  }
  const rows = Object.keys(ways).map((way, index) => {
    const ratio = median(times[index].map((time, run) => time / times[0][run]));
    return [way, { seconds: median(times[index]) / 1000, ratio }];
  });
  table('300 namespaces, with quota and bindings', Object.fromEntries(rows));
  for (const [way, { ratio }] of rows.slice(1)) goal(`${way}, over the bare writes`, ratio, { atMost: 3 });
}

/** From the start of the process until it has gone over every Paas. */
async function restart() {
  const count = (metric: string, from = controller) => from.metric(`paasgate_controller_${metric}`);
  for (let index = 0; (await count('namespaces')) < NAMESPACES; index++) {
    await ready(...(await create(cluster, declaring(`large${index}`, 100))));
  }
  await settle();
  const [paas, namespaces] = [await count('paas'), await count('namespaces')];
  await controller.stop('SIGINT');
  let next;
  const ms = await timed(async () => {
    next = await startController(cluster);
    await eventually(async () => (await count('reconciles_total', next)) >= paas, 120_000);
  });
  const peakKiB = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${next.program.child.pid}/status`, 'utf8'))[1]);
  const row = { paas, namespaces, seconds: ms / 1000, MiB: peakKiB / 1024, writes: await count('writes_total', next) };
  table('A restart', { controller: row });
  goal('seconds for a restart', row.seconds, { atMost: 10 });
  goal('MiB at its peak', row.MiB, { atMost: 200 });
  await next.stop();
}

await ready(...(await create(cluster, declaring('solo', 3))));
const parts = { one, many, restart };
const chosen = process.argv.slice(2);
for (const [name, part] of Object.entries(parts)) if (chosen.length === 0 || chosen.includes(name)) await part();
await stop();
