// Restores NODES (5,000) Nodes of a real cluster's size from each kind of file, beside a live API server.
// MEDIA_TYPE sets the storage form. It fails when a run is over the budget.
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { flagsOf, keyOf, rawAccess, readyStatus, workplace } from '../../node-age/support.ts';
import { bin, imageFlags } from '../../support/cli.ts';
import { startCluster } from '../../support/cluster.ts';
import { mustRun, tool } from '../../support/processes.ts';
import { inParallel, measureNode } from './measure.ts';

const NODES = Number(process.env.NODES ?? 5000);
const BUDGET = { seconds: 30, MiB: 200 };

const cluster = await startCluster({
  flags: [`--storage-media-type=${process.env.MEDIA_TYPE ?? 'application/vnd.kubernetes.protobuf'}`],
});
const admin = workplace(cluster.etcd);
const raw = await rawAccess(cluster.etcd);
const names = Array.from({ length: NODES }, (_, i) => `worker-${i}.rack-${i % 40}.example.com`);

async function forEachNode(work: (name: string) => Promise<unknown>) {
  const started = performance.now();
  await inParallel(names, work);
  return (performance.now() - started) / 1000;
}

const labels = Object.fromEntries(Array.from({ length: 15 }, (_, i) => [`example.com/label-${i}`, `value-${i}`]));
const images = Array.from({ length: 30 }, (_, i) => {
  const image = `registry.example.com/team/image-${i}`;
  return {
    names: [`${image}@sha256:${createHash('sha256').update(image).digest('hex')}`, `${image}:v1`],
    sizeBytes: 1e8,
  };
});
await forEachNode((name) =>
  cluster.must('POST', '/api/v1/nodes', { metadata: { name, labels }, status: { ...readyStatus(), images } }),
);
for (const format of ['yaml', 'json']) {
  const script = `"$0" --kubeconfig "$1" get nodes -o ${format} > nodes.${format}`;
  await mustRun('sh', ['-c', script, tool('kubectl'), cluster.kubeconfig], { cwd: admin.dir });
}

const floor = await forEachNode(async (name) => raw.put(keyOf(name), (await raw.get(keyOf(name))).value));
const rows: Record<string, object> = { 'plain get and put': { seconds: Number(floor.toFixed(1)), ratio: 1 } };

async function measure(label: string, args: string[], expected: string) {
  const { code, output, seconds, MiB } = await measureNode([...imageFlags, bin, 'node-age', ...args], {
    cwd: admin.dir,
  });
  if (code !== 0 || !output.includes(expected)) throw new Error(`${label}: ${output.slice(-500)}`);
  const withinBudget = seconds < BUDGET.seconds && MiB < BUDGET.MiB;
  rows[label] = { seconds: Number(seconds.toFixed(1)), ratio: Number((seconds / floor).toFixed(2)), MiB, withinBudget };
  if (!withinBudget) process.exitCode = 1;
}

const etcdFlags = flagsOf(cluster.etcd);
admin.file('ages.yaml', names.map((name) => `${name}: "2021-03-12T21:48:27Z"\n`).join(''));
for (const file of ['ages.yaml', 'nodes.yaml', 'ages.yaml', 'nodes.json']) {
  const size = (statSync(join(admin.dir, file)).size / 2 ** 20).toFixed(1);
  await measure(
    `restore ${file} (${size} MiB)`,
    ['restore', '-f', file, '--yes', ...etcdFlags],
    `Changed ${NODES} Node`,
  );
}
await measure('set, one Node', ['set', names[0], '550d', '--yes', ...etcdFlags], 'Changed 1 Node');
await measure('save from etcd', ['save', ...etcdFlags], names[NODES - 1]);
await measure('save from the API server', ['save', '--kubeconfig', cluster.kubeconfig], names[NODES - 1]);

console.table(rows);
raw.close();
await cluster.stop();
