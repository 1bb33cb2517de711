import { interleave, openLoad, peakMiB, type Target, type Workload } from './load.ts';
import { goal, table } from './report.ts';

/** paasgate, Pepr and bare Fastify, straight over HTTPS. */
export async function compareThroughput(
  targets: Record<'paasgate' | 'pepr' | 'bare', Target>,
  workloads: Record<'pod' | 'paasNs' | 'largePod', Workload>,
) {
  async function measure(title: string, workload: Workload, connections: number) {
    const runs = {};
    for (const [key, target] of Object.entries(targets)) runs[key] = await openLoad(target, workload, connections);
    const results = await interleave(runs);
    const kilobytes = (JSON.stringify(workload.reviews[0]).length / 1000).toFixed(1);
    const rows = Object.entries(targets).map(([key, { name, pid }]) => [
      name,
      { ...results[key], peakMiB: peakMiB(pid) },
    ]);
    table(`${title}, ${kilobytes} KB, ${connections} connections`, Object.fromEntries(rows));
    return results;
  }

  for (const [title, workload] of [
    ['A Pod', workloads.pod],
    ['An allowed PaasNS', workloads.paasNs],
  ] as const) {
    const { paasgate, pepr, bare } = await measure(title, workload, 32);
    goal('throughput over Pepr', paasgate.perSecond / pepr.perSecond, { atLeast: 10 });
    goal('throughput over bare Fastify', paasgate.perSecond / bare.perSecond, { atLeast: 0.8 });
    goal('p99 over Pepr', paasgate.p99 / pepr.p99, { atMost: 0.2 });
    goal('peak memory over Pepr', peakMiB(targets.paasgate.pid) / peakMiB(targets.pepr.pid), { atMost: 0.5 });
  }
  const { paasgate, bare } = await measure('A Pod with 50 volumes', workloads.largePod, 8);
  goal('throughput over bare Fastify', paasgate.perSecond / bare.perSecond, { atLeast: 0.8 });
}
