// `make dev`: the demo's cluster, left running.
import { dirname } from 'node:path';
import { bin } from '../../support/cli.ts';
import { tool } from '../../support/processes.ts';
import { FIRST_STEPS } from './first-steps.ts';
import { startPlayground } from './playground.ts';

const { cluster, webhook } = await startPlayground();
console.log(`
Ready. In another terminal, in this folder:

  export KUBECONFIG='${cluster.kubeconfig}' PATH='${dirname(tool('kubectl'))}':"$PATH"
  alias paasgate='${bin}'

${FIRST_STEPS.replace(/^/gm, '  ')}

The loop stands in for the operator, which does not run here. Then try the rest of manifests/examples.
Metrics are at http://127.0.0.1:${webhook.metricsPort}/metrics, and paasgate's log follows.
Ctrl-C stops everything and removes the cluster.
`);
webhook.program.child.stderr.pipe(process.stdout);
