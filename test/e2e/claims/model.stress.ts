// Random histories on two replicas, held against the promises of docs/volumes.md. SEED and ROUNDS change them.
import fc from 'fast-check';
import t from 'tap';
import { startApiProxy } from '../../support/api-proxy.ts';
import { startCluster } from '../../support/cluster.ts';
import { NEEDS_CONTROLLERS } from '../../support/controllers.ts';
import { namespace, storageClass } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { startReplicas } from '../../support/replicas.ts';
import { installPolicies, startBinder, untilReconciled } from '../../support/storage.ts';
import { STORAGE, untilCurrent } from '../../support/verdicts.ts';
import { create, register, startWebhook } from '../../support/webhook.ts';
import { Lane, STEPS } from './model.ts';

const SEED = Number(process.env.SEED ?? 1);
const ROUNDS = Number(process.env.ROUNDS ?? 10);
const LANES = 16;

t.test('the four promises hold', NEEDS_CONTROLLERS, async (t) => {
  const cluster = await startCluster();
  await create(
    cluster,
    ...STORAGE,
    storageClass('restore', 'file.test', { fromBackup: 'x' }),
    storageClass('imports', 'file.test'),
  );
  await installPolicies(cluster);
  const proxy = await startApiProxy(cluster);
  const options = { kubeconfig: proxy.kubeconfig, settings: { paas: { mode: 'off' } } };
  const [binder, service] = await Promise.all([startBinder(cluster), startReplicas(cluster, options)]);
  t.teardown(() => Promise.all([service.stop(), binder.stop(), proxy.stop(), cluster.stop()]));
  await register(cluster, service);

  const { replicas } = service;
  const met = new Set<string>();
  const lanes = Array.from({ length: LANES }, (_, index) => new Lane(cluster, `lane-${index}`, met));
  await create(cluster, ...lanes.map(({ home }) => namespace(home)));
  const healthy = async () => {
    for (const replica of replicas) await untilCurrent(replica, 7);
    for (const replica of replicas) await untilReconciled(cluster, replica);
  };
  const killing = (indexes: number[]) => async (play) => {
    const playing = play();
    await Promise.all(indexes.map((index) => replicas[index].stop()));
    await playing;
    await Promise.all(
      indexes.map(async (index) => {
        replicas[index] = await startWebhook(cluster, { ...options, dir: replicas[index].dir });
      }),
    );
  };
  const faults = {
    none: (play) => play(),
    'one replica is killed': killing([0]),
    'both replicas are killed': killing([0, 1]),
    async 'the watches have a gap'(play) {
      proxy.cut(({ isWatch }) => (isWatch ? 503 : undefined));
      await play(true);
      const lists = await replicas[1].metric('paasgate_cache_lists_total');
      proxy.cut(({ isWatch }) => (isWatch ? 410 : undefined));
      await eventually(async () => (await replicas[1].metric('paasgate_cache_lists_total')) > lists);
      proxy.heal();
    },
  };

  const steps = fc.array(fc.tuple(fc.constantFrom(...STEPS), fc.nat(1000)), { minLength: 6, maxLength: 6 });
  const plays = fc.sample(fc.array(steps, { minLength: LANES, maxLength: LANES }), {
    seed: SEED,
    numRuns: ROUNDS,
    unbiased: true,
  });
  const [, ...kinds] = Object.keys(faults);
  for (const [round, play] of plays.entries()) {
    const fault = round % 3 === 2 ? kinds[(SEED + (round - 2) / 3) % kinds.length] : 'none';
    const isCalm = fault === 'none';
    await faults[fault]((isBlind = false) =>
      Promise.all(lanes.map((lane, index) => lane.play(play[index], { isCalm, isBlind }))),
    );
    if (!isCalm) await healthy();
    if (!isCalm) for (const lane of lanes) await lane.recover();
  }
  await healthy();
  for (const lane of lanes) await lane.checkRecords();

  t.strictSame(
    lanes.flatMap(({ violations }) => violations),
    [],
  );
  const cases = [
    'first group',
    'kept group',
    'held',
    'spared as filled',
    'spared as used',
    'met on one claim',
    'record put back',
  ];
  t.strictSame(
    cases.filter((name) => !met.has(name)),
    [],
    'every case was met',
  );
});
