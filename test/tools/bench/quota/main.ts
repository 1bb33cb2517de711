// What one quota over many namespaces costs a create, and what a hung controller costs everyone else.
// PARTS=cost or PARTS=hung runs one half.
import { startQuotaCluster } from '../../../e2e/quota/support.ts';
import { measureCost } from './cost.ts';
import { measureHung } from './hung.ts';

const { PARTS = 'cost,hung' } = process.env;

for (const [part, measure] of Object.entries({ cost: measureCost, hung: measureHung })) {
  if (!PARTS.includes(part)) continue;
  const { cluster, stop } = await startQuotaCluster();
  await measure(cluster);
  await stop();
}
