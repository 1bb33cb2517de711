// Random changes while leaders are killed and paused, held against a naive model. SEED and ROUNDS change them.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import t from 'tap';
import { startApiProxy } from '../../support/api-proxy.ts';
import { controllerKubeconfig, startController } from '../../support/controller.ts';
import { NEEDS_CONTROLLERS } from '../../support/controllers.ts';
import { paasConfig, pathOf } from '../../support/objects.ts';
import { startPlainCluster } from '../../support/platform.ts';
import { eventually } from '../../support/processes.ts';
import { create } from '../../support/webhook.ts';
import { Lane, readCluster, ROLE_MAPPINGS, STEPS } from './model.ts';
import { PATIENCE_MS, untilIdle } from './support.ts';

const SEED = Number(process.env.SEED ?? 1);
const ROUNDS = Number(process.env.ROUNDS ?? 1);
const LANES = 8;
const STEPS_PER_PHASE = 8;

t.test('the cluster ends equal to the model', NEEDS_CONTROLLERS, async (t) => {
  const { cluster, stop } = await startPlainCluster();
  const proxy = await startApiProxy(cluster);
  const options = { kubeconfig: await controllerKubeconfig(cluster, proxy.url), flags: ['--lease-duration=3'] };
  const replicas = await Promise.all([0, 1].map(() => startController(cluster, options)));
  t.teardown(() => Promise.all([...replicas.map((replica) => replica.stop()), proxy.stop(), stop()]));
  const leads = (index: number) => replicas[index].metric('paasgate_controller_leader');
  const leader = async () =>
    (await eventually(async () => ((await leads(0)) ? 1 : 2 * (await leads(1))), PATIENCE_MS)) - 1;

  const [config] = await create(cluster, paasConfig({ rolemappings: ROLE_MAPPINGS[0] }));
  const lanes = Array.from({ length: LANES }, (_, index) => new Lane(cluster, `lane${index}`));
  await Promise.all(lanes.map((lane) => lane.start()));
  const dice = fc.nat({ max: 2 ** 30 });
  const script = fc.array(fc.tuple(fc.constantFrom(...STEPS), dice), {
    minLength: STEPS_PER_PHASE,
    maxLength: STEPS_PER_PHASE,
  });
  const scripts = fc.sample(script, { seed: SEED, numRuns: 5 * LANES * ROUNDS, unbiased: true });
  /** `fault` strikes while the leader is in the midst of its work. */
  async function phase(fault = () => {}) {
    const playing = lanes.map(async (lane, index) => {
      for (const [at, [step, dice]] of scripts.pop().entries()) {
        await lane.play(at === 0 ? 'apply' : step, dice);
        if (index === 0 && at === STEPS_PER_PHASE / 2) fault();
        await sleep(dice % 150);
      }
    });
    await Promise.all(playing);
  }

  const met = new Set<string>();
  for (let round = 0; round < ROUNDS; round++) {
    const rolemappings = ROLE_MAPPINGS[(round + 1) % ROLE_MAPPINGS.length];
    await leader();
    await phase();

    const paused = await leader();
    await phase(() => replicas[paused].program.child.kill('SIGSTOP'));
    await eventually(() => leads(1 - paused), PATIENCE_MS);
    await cluster.must('PATCH', pathOf(config), { spec: { rolemappings } });
    await phase(() => replicas[paused].program.child.kill('SIGCONT'));

    const killed = await leader();
    await phase(() => replicas[killed].program.child.kill('SIGKILL'));
    await replicas[killed].stop();
    [replicas[killed]] = await Promise.all([startController(cluster, options), phase()]);

    let stored;
    const comparisons = () => lanes.map((lane) => lane.compare(stored, rolemappings));
    const agrees = async () => {
      await sleep(300);
      stored = await readCluster(cluster);
      return comparisons().every(({ actual, expected }) => isDeepStrictEqual(actual, expected));
    };
    await eventually(agrees, PATIENCE_MS).catch(() => {});
    for (const [index, { actual, expected }] of comparisons().entries()) {
      t.strictSame(actual, expected, `seed ${SEED}, round ${round}, lane${index}`);
      for (const { state } of expected.namespaces) met.add(state);
      if (expected.asks.some(([, isReady]) => isReady)) met.add('stacked');
    }
    if (!t.passing()) return;
    for (const lane of lanes) lane.rest(stored);
  }
  const deleted = proxy.calls.some(
    ({ method, url }) => method === 'DELETE' && /^\/api\/v1\/namespaces\/[^/]+$/.test(url),
  );
  t.strictSame([deleted, ...[...met].sort()], [true, 'active', 'claims', 'stacked'], 'every case was met');

  const writes = () => proxy.calls.filter(({ method, url }) => method !== 'GET' && !url.includes('/leases'));
  const last = await leader();
  // A quota's slack is spread a second after its last change, so rest begins only after that.
  await eventually(async () => {
    proxy.calls.length = 0;
    await sleep(1500);
    await untilIdle(replicas[last]);
    return writes().length === 0;
  }, PATIENCE_MS);

  // A new leader goes over every Paas.
  await replicas[last].stop('SIGINT');
  const reconciles = () => replicas[1 - last].metric('paasgate_controller_reconciles_total');
  const before = await reconciles();
  proxy.calls.length = 0;
  await eventually(async () => (await reconciles()) > before, PATIENCE_MS);
  await untilIdle(replicas[1 - last]);
  t.strictSame(writes(), [], 'at rest it writes nothing but its Lease');
});
