// Runs `paasgate controller` against a test cluster, with the RBAC and the admission policies that ship.
import { join } from 'node:path';
import type { Cluster } from './cluster.ts';
import { installPaasCrds } from './crds.ts';
import { collectionOf, namespace } from './objects.ts';
import { eventually, root } from './processes.ts';
import { startWebhook, type WebhookOptions } from './webhook.ts';
import { parseAll } from './yaml.ts';

export const CONTROLLER_USER = 'system:serviceaccount:paasgate-system:paasgate-controller';
const INSTALLED_KINDS = /^(Namespace|ServiceAccount|(Cluster)?Role(Binding)?|ValidatingAdmissionPolicy(Binding)?)$/;

/** All of manifests/with-controller that needs no Pod, and unless `crds` is false, the CRDs. */
export async function installController(cluster: Cluster, { crds = true } = {}) {
  if (crds) await installPaasCrds(cluster);
  const text = await cluster.mustKubectl(['kustomize', join(root, 'manifests/with-controller')]);
  for (const object of parseAll(text)) {
    if (!INSTALLED_KINDS.test(object.kind)) continue;
    const { status, body } = await cluster.request('POST', collectionOf(object), object);
    if (status >= 300 && status !== 409) throw new Error(`${object.kind} ${object.metadata.name}: ${body.message}`);
  }
  const probe = () =>
    cluster.request('POST', '/api/v1/namespaces?dryRun=All', namespace('probe'), {
      'impersonate-user': CONTROLLER_USER,
    });
  await eventually(async () => (await probe()).body.message.includes('ValidatingAdmissionPolicy'));
}

/** With the controller's own rights. `server` may be a proxy. */
export async function controllerKubeconfig(cluster: Cluster, server?: string) {
  const path = '/api/v1/namespaces/paasgate-system/serviceaccounts/paasgate-controller/token';
  const { status } = await cluster.must('POST', path, { spec: { expirationSeconds: 7 * 86_400 } });
  return cluster.kubeconfigFor({ token: status.token }, server);
}

/** One replica. Stop it with SIGINT to hand the Lease over at once. */
export async function startController(cluster: Cluster, options: WebhookOptions = {}) {
  const kubeconfig = options.kubeconfig ?? (await controllerKubeconfig(cluster));
  return startWebhook(cluster, { ...options, kubeconfig, command: 'controller' });
}
export type Controller = Awaited<ReturnType<typeof startController>>;
