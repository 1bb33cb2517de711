// `make dev`: the demo's cluster, left running.
import { dirname } from 'node:path';
import { bin } from '../../support/cli.ts';
import { tool } from '../../support/processes.ts';
import { FIRST_STEPS } from './first-steps.ts';
import { HAS_ROLES, startPlayground } from './playground.ts';

const { cluster, webhook, controller } = await startPlayground();
const steps = HAS_ROLES ? FIRST_STEPS : FIRST_STEPS.replaceAll(' --as developer', '');
console.log(`
Ready. In another terminal, in this folder:

  export KUBECONFIG='${cluster.kubeconfig}' PATH='${dirname(tool('kubectl'))}':"$PATH"
  alias paasgate='${bin}'

${steps.replace(/^/gm, '  ')}

Then try the rest of manifests/examples. There is no Node, so Pods are admitted and stay Pending.
Metrics are at http://127.0.0.1:${webhook.metricsPort}/metrics, and the controller's on port ${controller.metricsPort}. Their logs follow.
Ctrl-C stops everything and removes the cluster.
`);
for (const { program } of [webhook, controller]) program.child.stderr.pipe(process.stdout);
