import type { Contenders } from './contenders.ts';
import { interleave, openLoad, peakMiB, type Target, type Workload } from './load.ts';
import { goal, table } from './report.ts';

async function measure(title: string, targets: Target[], workload: Workload, connections: number) {
  const runs = {};
  for (const target of targets) runs[target.name] = await openLoad(target, workload, connections);
  const results = await interleave(runs);
  const kilobytes = (JSON.stringify(workload.reviews[0]).length / 1000).toFixed(1);
  const rows = targets.map(({ name, pid }) => [name, { ...results[name], peakMiB: peakMiB(pid) }]);
  table(`${title}, ${kilobytes} KB, ${connections} connections`, Object.fromEntries(rows));
  return targets.map(({ name }) => results[name]);
}

/** Straight over HTTPS. */
export async function compareThroughput(
  { paasgate, bare, peers }: Contenders,
  workloads: Record<'pod' | 'paasNs' | 'largePod', Workload>,
) {
  const [ours, ceiling, ...theirs] = await measure('A Pod', [paasgate, bare, ...peers], workloads.pod, 32);
  goal('throughput over bare Fastify', ours.perSecond / ceiling.perSecond, { atLeast: 0.9 });
  const [fastest] = theirs.sort((a, b) => b.perSecond - a.perSecond);
  if (fastest) {
    goal('throughput over the fastest peer', ours.perSecond / fastest.perSecond, { atLeast: 6 });
    goal('p99 over that of the fastest peer', ours.p99 / fastest.p99, { atMost: 0.1 });
  }

  const paasNs = await measure('An allowed PaasNS', [paasgate, bare], workloads.paasNs, 32);
  goal('throughput over bare Fastify', paasNs[0].perSecond / paasNs[1].perSecond, { atLeast: 0.9 });
  goal('peak MiB', peakMiB(paasgate.pid), { atMost: 110 });

  const large = await measure('A Pod with 50 volumes', [paasgate, bare, ...peers], workloads.largePod, 8);
  goal('throughput over bare Fastify', large[0].perSecond / large[1].perSecond, { atLeast: 0.8 });
}
