import type { PaasConfigSpec } from '../../policy/provisioning/objects.schema.ts';
import type { Problem } from '../../policy/provisioning/requests.ts';
import type { TenantCache } from './cache.ts';

/** The PaasConfig that opr-paas has marked as active, or else the cluster's only one. */
export function configOf({ paasConfigs }: TenantCache): { spec: PaasConfigSpec | undefined } | Problem {
  const all = paasConfigs.store.values();
  const active = all.filter(({ facts }) => facts.active);
  const [config, rival] = active.length > 0 ? active : all;
  if (!config) return { spec: undefined };
  if (rival) {
    const message = `The cluster has ${all.length} PaasConfig objects. An admin must delete all but one.`;
    return { reason: 'AmbiguousPaasConfig', message };
  }
  return 'spec' in config
    ? config
    : { reason: 'InvalidPaasConfig', message: `PaasConfig ${config.name}: ${config.invalid}.` };
}
