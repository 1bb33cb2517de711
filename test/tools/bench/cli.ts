// Times check, audit and tree, each on an input and on ten times that. It fails when a run is over its budget.
// ONLY=check leaves out the cluster.
import { join } from 'node:path';
import { folderWith, workload, yaml } from '../../report/check/support.ts';
import { bin } from '../../support/cli.ts';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { claim, csiDriver, namespace, paas, paasNs, pod, storageClass } from '../../support/objects.ts';
import { root } from '../../support/processes.ts';
import { create } from '../../support/webhook.ts';
import { measureNode, inParallel } from './measure.ts';

const BUDGET = { startRatio: 4, checkSeconds: 5, auditSeconds: 15, auditMiB: 200, growth: 10 };
const STORAGE = [csiDriver('file.test', 'File'), storageClass('file', 'file.test')];
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, i) => from + i);
const round = (value: number) => Number(value.toFixed(2));
const rows: Record<string, object> = {};

function record(label: string, row: object, withinBudget: boolean) {
  rows[label] = { ...row, withinBudget };
  if (!withinBudget) process.exitCode = 1;
}

const env = range(0, 10).map((i) => ({ name: `SETTING_${i}`, value: `value-${i}` }));
const appPod = (place: string, claimName: string, more = {}) =>
  pod(place, [claimName], { container: { env }, ...more });

/** Ten documents, of which one is a violation. */
function team(i: number) {
  const p = `team${i}`;
  const apps = range(0, 3).flatMap((app) => [
    claim(`${p}-main/data${app}`, { storageClassName: 'file' }),
    workload('Deployment', appPod(`${p}-main/app${app}`, `data${app}`)),
  ]);
  const tenancy = [paasNs(`${p}-main/x`), paasNs(`${p}-x/z`, { groups: ['absent'] })];
  return [paas(p, { namespaces: ['main'] }), namespace(`${p}-main`, p), ...tenancy, ...apps];
}

/** Runs the command, and makes sure that it did the work. */
async function measure(args: string[], expected: string) {
  const { output, ...cost } = await measureNode([bin, ...args]);
  if (!output.includes(expected)) throw new Error(`${args.join(' ')}: ${output.slice(-500)}`);
  return cost;
}

function recordGrowth(label: string, small, large, isWithin: boolean) {
  const growth = large.seconds / small.seconds;
  const row = { seconds: round(large.seconds), cpu: round(large.cpu), MiB: large.MiB, growth: round(growth) };
  record(label, row, isWithin && growth <= BUDGET.growth);
}

/** Medians of runs that take turns. */
async function benchStart() {
  const cwd = join(root, 'manifests/examples');
  const few = ['paas.yaml', 'paasns.yaml', 'storage.yaml', 'pod-new-volume.yaml'];
  const commands = [
    ['-e', '0'],
    [bin, 'check', '-f', ...few],
    [bin, 'check', '-f', '.'],
  ];
  const times = commands.map(() => []);
  for (let turn = 0; turn < 41; turn++) {
    for (const [index, args] of commands.entries()) {
      const { output, seconds } = await measureNode(args, { bare: true, cwd });
      if (index > 0 && !output.includes('Checked')) throw new Error(output);
      times[index].push(seconds);
    }
  }
  const [floor, small, whole] = times.map((runs) => runs.sort((a, b) => a - b)[20]);
  const rowOf = (seconds: number) => ({ seconds: round(seconds), 'x node -e 0': round(seconds / floor) });
  record('check, four of the examples', rowOf(small), small / floor <= BUDGET.startRatio);
  record('check, all the examples', rowOf(whole), whole / floor <= BUDGET.startRatio);
}

async function benchCheck() {
  const list = (teams: object[][]) => ({ apiVersion: 'v1', kind: 'List', items: teams.flat() });
  const forms = {
    'one file': (teams) => ({ 'all.yaml': yaml(teams.flat()) }),
    'a file each': (teams) =>
      Object.fromEntries(teams.flat().map((object, i) => [`${i % 100}/${i}.yaml`, yaml([object])])),
    'a JSON List': (teams) => ({ 'all.json': JSON.stringify(list(teams), null, 2) }),
  };
  for (const [form, filesOf] of Object.entries(forms)) {
    const costs = [];
    for (const teams of [100, 1000]) {
      const dir = folderWith({ ...filesOf(range(0, teams).map(team)), 'storage.yaml': yaml(STORAGE) });
      costs.push(await measure(['check', '-f', dir], `: ${teams} violations`));
    }
    recordGrowth(`check, 10,000 documents in ${form}`, costs[0], costs[1], costs[1].seconds < BUDGET.checkSeconds);
  }
}

/** Ten namespaces, each with a claim, a Deployment, its ReplicaSet and two Pods. One Pod has missed its group. */
function tenant(i: number) {
  const p = `team${i}`;
  const names = range(0, 10).map((n) => `${p}-n${n}`);
  const under = (kind: string) => ({
    ownerReferences: [{ apiVersion: 'apps/v1', kind, name: 'app', uid: 'uid', controller: true }],
  });
  const annotations = { 'paasgate.io/fs-group-reason': 'injected: fsGroup 7, the group of claim data' };
  const injected = {
    securityContext: { runAsUser: 1000, fsGroup: 7 },
    metadata: { ...under('ReplicaSet'), annotations, labels: { 'paasgate.io/injected-group': '7' } },
  };
  const contents = names.flatMap((name, n) => {
    const replicas = workload('ReplicaSet', appPod(`${name}/app`, 'data'));
    return [
      ...(n < 9 ? [paasNs(`${name}/n${n + 1}`)] : []),
      claim(`${name}/data`, { storageClassName: 'file', group: 7 }),
      workload('Deployment', appPod(`${name}/app`, 'data')),
      { ...replicas, metadata: { ...replicas.metadata, ...under('Deployment') } },
      appPod(`${name}/app-0`, 'data', injected),
      appPod(`${name}/app-1`, 'data', n === 0 ? { metadata: under('ReplicaSet') } : injected),
    ];
  });
  return [paas(p, { namespaces: ['n0'] }), ...names.map((name) => namespace(name, p)), ...contents];
}

async function benchCluster() {
  const cluster = await startCluster();
  await installPaasCrds(cluster);
  await create(cluster, ...STORAGE);
  const access = ['--kubeconfig', cluster.kubeconfig];
  const change = folderWith({
    'change.yaml': yaml([paasNs('team1-n0/new'), workload('Job', appPod('team1-n0/job', 'data'))]),
  });
  const sizes = [];
  for (const [from, to] of [
    [0, 50],
    [50, 500],
  ]) {
    await inParallel(range(from, to), (i) => create(cluster, ...tenant(i)));
    sizes.push({
      audit: await measure(
        ['audit', ...access],
        `${20 * to} Pods: ${to} violations, 0 warnings, 0 not checked, ${10 * to} dependent`,
      ),
      tree: await measure(['tree', ...access], `team${to - 1}-n9`),
      'check --cluster': await measure(['check', '-f', change, '--cluster', ...access], 'fsGroup 7'),
    });
  }
  for (const [command, large] of Object.entries(sizes[1])) {
    const isWithin = large.seconds < BUDGET.auditSeconds && large.MiB < BUDGET.auditMiB;
    recordGrowth(`${command}, 5,000 namespaces and 10,000 Pods`, sizes[0][command], large, isWithin);
  }
  await cluster.stop();
}

await benchStart();
await benchCheck();
if (process.env.ONLY !== 'check') await benchCluster();
console.table(rows);
