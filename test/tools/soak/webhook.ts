// `paasgate serve`: tenancy, fsGroup and the claim reconciler, under the admission policies that ship.
import { startApiProxy } from '../../support/api-proxy.ts';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { startReplicas } from '../../support/replicas.ts';
import { installPolicies } from '../../support/storage.ts';
import { createTenant, STORAGE, untilCurrent } from '../../support/verdicts.ts';
import { create, register } from '../../support/webhook.ts';
import { stepsOf } from './tenant.ts';
import type { Trial } from './trial.ts';

const TENANTS = ['red', 'green', 'blue', 'grey'];

export async function soakWebhook(trial: Trial) {
  const cluster = await startCluster();
  await installPaasCrds(cluster);
  await installPolicies(cluster);
  await create(cluster, ...STORAGE);
  for (const name of TENANTS) await createTenant(cluster, name);
  const proxy = await startApiProxy(cluster);
  const service = await startReplicas(cluster, { kubeconfig: proxy.kubeconfig });
  await register(cluster, service);

  const workers = TENANTS.map((name) => {
    const steps = stepsOf(cluster, name, trial.expecter(cluster));
    return (id: number) => steps[id % steps.length](id);
  });
  const result = await trial.run({ cluster, proxy, service, workers });
  await Promise.all(service.replicas.map((replica) => untilCurrent(replica)));
  await service.stop();
  proxy.stop();
  await cluster.stop();
  return result;
}
