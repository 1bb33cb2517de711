// What one quota over many namespaces costs a create, and what a hung controller costs everyone else.
// PARTS=cost or PARTS=hung runs one half.
import { registerLender, startQuotaCluster } from '../../../e2e/quota/support.ts';
import { controllerKubeconfig } from '../../../support/controller.ts';
import { startReplicas } from '../../../support/replicas.ts';
import { measureCost } from './cost.ts';
import { measureHung } from './hung.ts';

const { PARTS = 'cost,hung' } = process.env;

const { cluster, stop } = await startQuotaCluster();
const kubeconfig = await controllerKubeconfig(cluster);
const service = await startReplicas(cluster, { command: 'controller', kubeconfig });
if (PARTS.includes('cost')) {
  // The stand-in for the Service would add a hop that kube-proxy does not.
  await registerLender(cluster, service.replicas[0]);
  await measureCost(cluster, service.replicas[0]);
}
if (PARTS.includes('hung')) {
  await registerLender(cluster, service);
  await measureHung(cluster, service.replicas);
}
await service.stop().then(stop);
