import { Reservations } from '../../kube/reservations.ts';
import { Cache } from '../../cache/cache.ts';
import { PAAS_KINDS, POD_KINDS, VOLUME_KINDS } from '../../cache/kinds.ts';
import { LiveReader } from '../../cache/live-reader.ts';
import { warnOnly } from '../../policy/settings.ts';
import { readSettings } from '../settings-file.ts';
import { PaasHandler } from '../../webhook/paas.ts';
import { PodHandler } from '../../webhook/pod.ts';
import { WorkloadHandler } from '../../webhook/workload.ts';
import { keepHoldLifted } from '../../controllers/claims/lift-hold.ts';
import { ClaimReconciler } from '../../controllers/claims/reconciler.ts';
import { openImageUsers } from './images.ts';
import { Manager, type ManagerOptions } from './manager.ts';
import { exposeMetrics } from './metrics.ts';

export interface ServeOptions extends ManagerOptions {
  warn?: boolean;
}

export async function runServe(options: ServeOptions): Promise<void> {
  const configured = await readSettings(options.config);
  const settings = options.warn ? warnOnly(configured) : configured;
  const manager = new Manager(options);
  const { client, events, log, metrics } = manager;
  const jobs = [
    ...(settings.paas.mode === 'off' ? [] : [PAAS_KINDS]),
    ...(settings.fsGroup.mode === 'off' ? [] : [[...VOLUME_KINDS, ...POD_KINDS]]),
  ];
  const cache = new Cache(client, jobs.flat(), log);
  const reservations = new Reservations(client, manager.namespace, log);
  const services = { client, cache, events, log, reservations, live: new LiveReader(client, cache) };
  const reconciler = new ClaimReconciler(client, cache.inventory, log);
  const images = await openImageUsers(settings.fsGroup, metrics, log);
  const webhooks = [
    new PaasHandler(settings.paas, services),
    new PodHandler(settings.fsGroup, services, images),
    new WorkloadHandler('apps', settings.fsGroup, services, images),
    new WorkloadHandler('batch', settings.fsGroup, services, images),
  ];
  exposeMetrics(metrics, services, reconciler);

  await manager.run({
    webhooks,
    modes: { paas: settings.paas.mode, fsGroup: settings.fsGroup.mode },
    tenantOf: (namespace) => cache.tenantOf(namespace),
    hasFacts: () => cache.isReadyFor(jobs),
    start(forever) {
      if (settings.fsGroup.mode === 'enforce') reconciler.start();
      else void keepHoldLifted(client, log, forever);
      void cache.run(forever);
      void reservations.sweep(forever);
      return (closed) => closed.then(() => reconciler.queue.stop());
    },
  });
}
