// `make dev`: the demo's cluster, left running.
import { dirname } from 'node:path';
import { bin } from '../support/cli.ts';
import { tool } from '../support/processes.ts';
import { startPlayground } from './playground.ts';

const { cluster, webhook } = await startPlayground();
console.log(`
Ready. In another terminal, in this folder:

  export KUBECONFIG='${cluster.kubeconfig}' PATH='${dirname(tool('kubectl'))}':"$PATH"
  alias paasgate='${bin}'

  kubectl apply -f manifests/examples/paas.yaml
  kubectl create namespace my-paas-argocd   # no operator runs here to make it
  kubectl apply -f manifests/examples/paasns.yaml
  kubectl apply -f manifests/examples/paasns-denied.yaml
  paasgate tree

Metrics are at http://127.0.0.1:${webhook.metricsPort}/metrics, and paasgate's log follows.
Ctrl-C stops everything and removes the cluster.
`);
webhook.program.child.stderr.pipe(process.stdout);
