// Plain Kubernetes with all of manifests/with-controller at work: for the controller's tests, the demo and benchmarks.
import { registerLender } from '../e2e/quota/support.ts';
import { startCluster } from './cluster.ts';
import { installController, startController } from './controller.ts';
import { NEEDS_CONTROLLERS, startControllers } from './controllers.ts';
import { register, startWebhook, type WebhookOptions } from './webhook.ts';

/** What Kubernetes itself adds to the life of a namespace. */
const KUBERNETES_CONTROLLERS = [
  'clusterrole-aggregation-controller',
  'garbage-collector-controller',
  'namespace-controller',
  'resourcequota-controller',
];

/** An API server and kube-controller-manager, with the CRDs, RBAC and admission policies that ship. */
export async function startPlainCluster() {
  const cluster = await startCluster({ flags: ['--allow-privileged'] });
  await installController(cluster);
  if (NEEDS_CONTROLLERS.skip) return { cluster, stop: cluster.stop };
  const manager = await startControllers(cluster, KUBERNETES_CONTROLLERS, ['--concurrent-namespace-syncs=30']);
  await manager.until(async () => {
    const { rules } = await cluster.must('GET', '/apis/rbac.authorization.k8s.io/v1/clusterroles/admin');
    return ['paasns', 'pods'].every((name) => rules.some(({ resources }) => resources.includes(name)));
  });
  return { cluster, stop: () => manager.stop().then(cluster.stop) };
}

/** That, with the webhook and one replica of the controller. */
export async function startPlatform(options: Pick<WebhookOptions, 'settings'> = {}) {
  const { cluster, stop } = await startPlainCluster();
  const [webhook, controller] = await Promise.all([startWebhook(cluster, options), startController(cluster, options)]);
  await Promise.all([register(cluster, webhook), registerLender(cluster, controller)]);
  return { cluster, webhook, controller, stop: () => Promise.all([webhook.stop(), controller.stop()]).then(stop) };
}
