// What each of the image's Node flags and variables gains. One that gains less than 5% should go.
import { imageEnv, imageFlags } from '../../../support/cli.ts';
import type { Cluster } from '../../../support/cluster.ts';
import { startWebhook } from '../../../support/webhook.ts';
import { targetOf } from './contenders.ts';
import { interleave, openLoad, peakMiB, type Workload } from './load.ts';
import { goal, table } from './report.ts';

export async function compareFlags(cluster: Cluster, workload: Workload) {
  const without = [
    ...imageFlags.map((flag) => [`without ${flag}`, { nodeFlags: imageFlags.filter((other) => other !== flag) }]),
    ...Object.keys(imageEnv).map((name) => [`without ${name}`, { env: { [name]: undefined } }]),
  ];
  const [webhooks, runs] = [{}, {}];
  for (const [name, options] of [['image', {}], ...without]) {
    webhooks[name] = await startWebhook(cluster, options);
    runs[name] = await openLoad(targetOf(name, webhooks[name]), workload);
  }
  const results = await interleave(runs);
  for (const [name, { program, stop }] of Object.entries(webhooks)) {
    results[name].peakMiB = peakMiB(program.child.pid);
    await stop('SIGKILL');
  }
  table("A Pod, with the image's settings for Node and without each", results);
  goal('peak MiB under load', results.image.peakMiB, { atMost: 110 });
  for (const [name] of without) {
    const losses = ['cpuMicros', 'peakMiB'].map((cost) => results[name][cost] / results.image[cost]);
    goal(`CPU or memory ${name}`, Math.max(...losses), { atLeast: 1.05 });
  }
}
