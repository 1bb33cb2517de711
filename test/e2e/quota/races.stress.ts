// QUOTA_CREATES=20000 makes this a long run.
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import t from 'tap';
import { startCluster } from '../../support/cluster.ts';
import { controllerKubeconfig, startController } from '../../support/controller.ts';
import { NEEDS_CONTROLLERS } from '../../support/controllers.ts';
import { review } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { startReplicas } from '../../support/replicas.ts';
import { createTeam, podIn, registerLender, sliceOf, startQuotaCluster, tryCreate, watchSlices } from './support.ts';

const CREATES = Number(process.env.QUOTA_CREATES ?? 400);
const NAMESPACES = 50;
const HOT = 4;
const CLIENTS = 8;
const KILLS = Math.ceil(CREATES / 300);

let seed = 1;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;

t.test('fifty namespaces race for one total', NEEDS_CONTROLLERS, async (t) => {
  const { cluster, stop } = await startQuotaCluster();
  const servers = [cluster, await startCluster({ etcd: cluster.etcd })];
  const kubeconfigs = await Promise.all(servers.map((server) => controllerKubeconfig(server)));
  const flags = ['--lease-duration=3'];
  const service = await startReplicas(cluster, { command: 'controller', kubeconfig: kubeconfigs[0], flags });
  const { replicas } = service;
  t.teardown(() => service.stop().then(servers[1].stop).then(stop));

  /** Until the new one is ready, the Service leads to the other. Each replica talks to an API server of its own. */
  async function killAndReplace(index: number) {
    const old = replicas[index];
    await old.stop('SIGKILL');
    replicas[index] = replicas[1 - index];
    replicas[index] = await startController(cluster, { dir: old.dir, kubeconfig: kubeconfigs[index], flags });
  }
  await killAndReplace(1);
  for (const server of servers) await registerLender(server, service);

  // Together the Pods fill both totals exactly, so each fits.
  const millicores = Array.from({ length: CREATES }, () => 50 * Math.ceil(random() * 10));
  const cpu = millicores.reduce((all, amount) => all + amount);
  const watch = await watchSlices(cluster, 'race');
  const team = await createTeam(cluster, 'race', NAMESPACES, { pods: CREATES, 'limits.cpu': `${cpu}m` });

  // Half go to any namespace through either API server, and half to a few hot ones. Each of those keeps to one API
  // server, since two that write one quota without pause refuse a few creates in a hundred, under a native quota too.
  function placeOf(index: number) {
    const isHot = index % 2 === 0;
    const number = Math.floor(isHot ? HOT * random() ** 2 : HOT + (NAMESPACES - HOT) * random());
    return { namespace: team.namespaces[number], server: servers[isHot ? number % 2 : Math.round(random())] };
  }

  let sent = 0;
  const refusals: string[] = [];
  const creating = pMap(
    millicores,
    async (amount, index) => {
      const { namespace, server } = placeOf(index);
      const { status, body } = await tryCreate(server, podIn(namespace, { cpu: `${amount}m` }));
      if (status !== 201) refusals.push(body.message);
      sent++;
    },
    { concurrency: CLIENTS },
  );

  async function kill() {
    for (let kills = 1; kills <= KILLS; kills++) {
      await eventually(() => sent >= (CREATES * kills) / (KILLS + 1), 600_000);
      await killAndReplace(kills % 2);
    }
  }

  // A loan is aborted when its answer is lost, so that the API server never stores the slice.
  let aborted = 0;
  async function abortLoans() {
    for (let turn = 0; sent < CREATES; turn++) {
      const quota = structuredClone(watch.quotas.get(team.namespaces[(turn * 7) % NAMESPACES]));
      quota.status.used.pods = String(Number(sliceOf(quota).pods) + 1);
      const asking = replicas[turn % 2].post('/mutate', review(quota, { operation: 'UPDATE' }));
      if ((await asking.catch(() => undefined))?.body.response.patch) aborted++;
      await sleep(30);
    }
  }
  await Promise.all([creating, kill(), abortLoans()]);
  t.ok(refusals.length <= CREATES / 100, `${refusals.length} of ${CREATES} that fit were refused`, { refusals });
  t.ok(aborted > 0, `${aborted} loans were aborted`);

  const more = Array.from({ length: 100 }, (_, index) => podIn(team.namespaces[index % NAMESPACES], { cpu: '50m' }));
  await pMap(more, (pod, index) => tryCreate(servers[index % 2], pod), { concurrency: CLIENTS });
  const { items } = await cluster.must('GET', '/api/v1/pods');
  t.ok(items.length <= CREATES, `after a hundred more tries there are ${items.length} Pods`);

  await watch.stop();
  t.ok(watch.revisions > CREATES / 2, `${watch.revisions} revisions were watched`);
  t.strictSame(watch.peak, { 'limits.cpu': cpu, pods: 1000 * CREATES }, 'the slices reached the total, and no more');
});
