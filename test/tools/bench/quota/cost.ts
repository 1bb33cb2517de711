import { ok, strictEqual } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  amountOf,
  configMapIn,
  createTeam,
  podIn,
  registerLender,
  sliceOf,
  type Team,
} from '../../../e2e/quota/support.ts';
import type { Cluster } from '../../../support/cluster.ts';
import { startController } from '../../../support/controller.ts';
import { namespace, pathOf } from '../../../support/objects.ts';
import { eventually } from '../../../support/processes.ts';
import { create } from '../../../support/webhook.ts';
import { quantile } from '../webhook/load.ts';
import { goal, table } from '../webhook/report.ts';

const SIZES = [5, 100];
const ROUNDS = { within: 500, loans: 40, nearlyAll: 3 };
/** Before each paced create, so that none pays for the calls that prepared it. */
const PAUSE_MS = 30;
const CORES = 1000;
const TOTAL = { 'limits.cpu': String(CORES), 'limits.memory': '1000Gi', pods: '100000' };

const podOf = (namespace: string, millicores = 1) => podIn(namespace, { cpu: `${millicores}m`, memory: '1Mi' });
const median = (times: number[]) => quantile(times, 0.5);

async function timeCreate(cluster: Cluster, object: object) {
  const startedAt = performance.now();
  await create(cluster, object);
  return performance.now() - startedAt;
}

/** A namespace like `model`, with a native quota. */
async function createNative(cluster: Cluster, model: string) {
  const { labels } = (await cluster.must('GET', `/api/v1/namespaces/${model}`)).metadata;
  const podSecurity = Object.entries(labels).filter(([key]) => key.startsWith('pod-security.'));
  const [{ spec }] = (await cluster.must('GET', `/api/v1/namespaces/${model}/limitranges`)).items;
  const common = { apiVersion: 'v1', metadata: { namespace: 'native', name: 'native' } };
  const quota = { ...common, kind: 'ResourceQuota', spec: { hard: TOTAL } };
  const home = namespace('native', undefined, { labels: Object.fromEntries(podSecurity) });
  await create(cluster, home, { ...common, kind: 'LimitRange', spec }, quota);
  await eventually(async () => (await cluster.must('GET', pathOf(quota))).status.used.pods);
}

/** The median of each, taken one at a time and in turn. */
async function inTurn(rounds: number, measures: Record<string, () => Promise<number>>) {
  const names = Object.keys(measures);
  const times = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const name of names.map((_, index) => names[(index + round) % names.length])) {
      times[name].push(await measures[name]());
    }
  }
  return Object.fromEntries(names.map((name) => [name, median(times[name])]));
}

export async function measureCost(cluster: Cluster) {
  const lender = await startController(cluster);
  await registerLender(cluster, lender);
  const teams: Team[] = [];
  for (const size of SIZES) teams.push(await createTeam(cluster, `of${size}`, size, TOTAL));
  for (const team of teams) await team.untracked();
  await createNative(cluster, teams[0].namespaces[0]);
  const loans = () => lender.metric('paasgate_reviews_total', { outcome: 'lent' });

  const within = await inTurn(ROUNDS.within, {
    native: () => timeCreate(cluster, podOf('native')),
    ...Object.fromEntries(
      teams.map(({ namespaces }) => [
        `${namespaces.length} namespaces`,
        () => timeCreate(cluster, podOf(namespaces[0])),
      ]),
    ),
  });
  strictEqual(await loans(), 0);
  const rows = Object.entries(within).map(([name, ms]) => [name, { ms, added: ms - within.native }]);
  table('A create within its slice', Object.fromEntries(rows));
  for (const size of SIZES) {
    goal(`ms added, ${size} namespaces`, within[`${size} namespaces`] - within.native, { atMost: 1 });
  }

  /** The namespace with the smallest slice asks for `want(slice)` millicores, and gives them back. */
  async function timeLoan(team: Team, want: (slice: number) => number) {
    const cpuOf = (quota) => amountOf(sliceOf(quota)['limits.cpu']);
    const [quota] = (await team.quotas()).slice(1).sort((a, b) => cpuOf(a) - cpuOf(b));
    const { namespace, name } = quota.metadata;
    const pod = podOf(namespace, want(cpuOf(quota)));
    await sleep(PAUSE_MS);
    const ms = await timeCreate(cluster, pod);
    await cluster.must('DELETE', pathOf(pod));
    const path = `/api/v1/namespaces/${namespace}/resourcequotas/${name}`;
    await eventually(async () => (await cluster.must('GET', path)).status.used.pods === '0');
    return ms;
  }

  const borrowing = {};
  for (const team of teams) {
    const size = team.namespaces.length;
    const lentBefore = await loans();
    const paced = (measure) => () => sleep(PAUSE_MS).then(measure);
    const { roundTrip, native, loan } = await inTurn(ROUNDS.loans, {
      roundTrip: paced(() => timeCreate(cluster, configMapIn('default'))),
      native: paced(() => timeCreate(cluster, podOf('native'))),
      loan: () => timeLoan(team, (slice) => slice + 1),
    });
    // A spread may widen a slice between the read and the create.
    ok((await loans()) - lentBefore > 0.9 * ROUNDS.loans, 'the creates did borrow');
    const { nearlyAll } = await inTurn(ROUNDS.nearlyAll, {
      async nearlyAll() {
        await eventually(async () => (await team.slices('limits.cpu')).every((cores) => cores > CORES / size / 3));
        return timeLoan(team, () => 900 * CORES);
      },
    });
    const row = (ms: number) => ({ ms, native, roundTrip, 'round trips added': (ms - native) / roundTrip });
    borrowing[`just past its slice, ${size} namespaces`] = row(loan);
    borrowing[`90% of the total, ${size} namespaces`] = row(nearlyAll);
  }
  table('A create that borrows', borrowing);
  for (const size of SIZES) {
    const added = borrowing[`just past its slice, ${size} namespaces`]['round trips added'];
    goal(`round trips added, ${size} namespaces`, added, { atMost: 5 });
  }
  await lender.stop();
}
