// Mixed load through a real API server on two replicas, while things break. MINUTES sets how long.
import { setTimeout as sleep } from 'node:timers/promises';
import { startApiProxy } from '../../support/api-proxy.ts';
import { renew, startReplicas } from '../../support/replicas.ts';
import { createTenant, STORAGE, untilCurrent, verdictOn } from '../../support/verdicts.ts';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { create, register } from '../../support/webhook.ts';
import { type Expect, stepsOf } from './tenant.ts';

const MINUTES = Number(process.env.MINUTES || 10);
const TENANTS = ['red', 'green', 'blue', 'grey'];
const PAUSE_MS = 100;
const CALM_MS = 12_000;
const OUTAGE_MS = 6000;
const MAX_GROWTH = 1.1;

const cluster = await startCluster();
await installPaasCrds(cluster);
await create(cluster, ...STORAGE);
for (const name of TENANTS) await createTenant(cluster, name);
const proxy = await startApiProxy(cluster);
const service = await startReplicas(cluster, { kubeconfig: proxy.kubeconfig });
await register(cluster, service);
// Only the other replica is restarted, so that this one shows a leak.
const [veteran] = service.replicas;

const startedAt = Date.now();
const isOver = () => Date.now() - startedAt > MINUTES * 60_000;
const say = (text: string) => console.error(`${((Date.now() - startedAt) / 1000).toFixed(0).padStart(4)} s  ${text}`);
const tally = { right: 0, wrong: 0, failed: 0, 'failed during an outage': 0 };
let outageEndedAt = 0;

const expect: Expect = async (expected, object, query) => {
  const sentAt = Date.now();
  const verdict = await verdictOn(cluster, object, query).catch((error) => `failed: ${error.message}`);
  let result = verdict === expected ? 'right' : 'wrong';
  if (/^(failed|unavailable|unchecked)/.test(verdict))
    result = sentAt > outageEndedAt ? 'failed' : 'failed during an outage';
  tally[result]++;
  if (result === 'wrong' || result === 'failed')
    say(`${result}: "${verdict}", not "${expected}", for ${JSON.stringify(object)}`);
  await sleep(PAUSE_MS);
  return result === 'right';
};

async function work(name: string, offset: number) {
  const steps = stepsOf(cluster, name, expect);
  for (let id = offset; !isOver(); id++) await steps[id % steps.length](id);
}

async function outage(during: () => Promise<unknown>) {
  outageEndedAt = Infinity;
  await during();
  outageEndedAt = Date.now();
}

const answering = (status: number) => () =>
  outage(async () => {
    proxy.cut(() => status);
    await sleep(OUTAGE_MS);
    proxy.heal();
  });

const FAULTS = Object.entries({
  'a replica is replaced': () => service.replace(1),
  'the API server restarts': () => outage(() => cluster.restart()),
  'the certificates are renewed': async () => {
    for (const replica of service.replicas) await renew(replica);
  },
  'the API server answers 500': answering(500),
  'every connection to the API server is cut': async () => proxy.cut(),
  'the API server answers 429': answering(429),
});

async function breakThings() {
  for (let round = 0; ; round++) {
    await sleep(CALM_MS);
    if (isOver()) return round;
    const [name, fault] = FAULTS[round % FAULTS.length];
    say(name);
    await fault();
    proxy.calls.length = 0;
  }
}

async function sampleMemory() {
  const samples: number[] = [];
  for (; !isOver(); await sleep(2000)) samples.push((await veteran.metric('process_resident_memory_bytes')) / 2 ** 20);
  const size = Math.floor(samples.length / 4);
  const median = (values: number[]) => Math.round(values.sort((a, b) => a - b)[values.length >> 1]);
  return [0, 1, 2, 3].map((quarter) => median(samples.slice(quarter * size, (quarter + 1) * size)));
}

const [faults, memory] = await Promise.all([breakThings(), sampleMemory(), ...TENANTS.map(work)]);
await Promise.all(service.replicas.map((replica) => untilCurrent(replica)));
const bugs = await veteran.metric('paasgate_review_failures_total', { cause: 'bug' });
await service.stop();
proxy.stop();
await cluster.stop();

console.table({ ...tally, faults, 'internal errors': bugs });
console.log(`Median resident memory by quarter: ${memory.join(', ')} MiB`);
// The first quarter is the warm-up.
const isFlat = memory[3] <= memory[1] * MAX_GROWTH;
const passed = tally.right > 0 && tally.wrong + tally.failed + bugs === 0 && isFlat;
console.log(passed ? 'Passed.' : 'FAILED.');
process.exitCode = passed ? 0 : 1;
