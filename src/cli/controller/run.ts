import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { QuotaCache } from '../../controllers/quota/cache.ts';
import { Lender } from '../../controllers/quota/lender.ts';
import { exposeQuotaMetrics } from '../../controllers/quota/metrics.ts';
import { QuotaReconciler } from '../../controllers/quota/reconciler.ts';
import { TenantController } from '../../controllers/tenants/controller.ts';
import { exposeTenantMetrics } from '../../controllers/tenants/metrics.ts';
import { LeaderElection } from '../../kube/leader-election.ts';
import { QuotaHandler } from '../../webhook/quota.ts';
import { Manager, type ManagerOptions } from '../serve/manager.ts';
import { readSettings } from '../settings-file.ts';

export interface ControllerOptions extends ManagerOptions {
  leaseDuration: number;
}

export async function runController(options: ControllerOptions): Promise<void> {
  const settings = await readSettings(options.config);
  const manager = new Manager(options);
  const { client, events, log, metrics, namespace } = manager;
  const quotaCache = new QuotaCache(client, namespace, log);
  const quotas = new QuotaReconciler(quotaCache);
  const tenants = new TenantController({ client, events, log, metrics, settings, quotas });
  const identity = `${hostname()}_${randomUUID()}`;
  const candidacy = { namespace, name: 'paasgate-controller', identity, leaseSeconds: options.leaseDuration };
  const election = new LeaderElection(client, candidacy, log);
  exposeTenantMetrics(metrics, tenants);
  exposeQuotaMetrics(metrics, quotaCache);

  await manager.run({
    webhooks: [new QuotaHandler(new Lender(quotaCache))],
    tenantOf: (name) => tenants.cache.inventory.namespace(name)?.holder ?? '',
    hasFacts: () => tenants.cache.isReady && quotaCache.isReady,
    start(forever) {
      void tenants.cache.run(forever);
      void quotaCache.run(forever);
      const resignation = new AbortController();
      const resigned = election.run(resignation.signal, (term) => tenants.lead(term));
      return (closed) => {
        resignation.abort();
        return Promise.all([resigned, closed]);
      };
    },
  });
}
