import type { PaasConfigSpec } from '../../policy/provisioning/objects.schema.ts';
import type { Problem } from '../../policy/provisioning/requests.ts';
import type { Mappings } from '../../policy/provisioning/revocation.ts';
import type { TenantCache } from './cache.ts';
import type { StoredConfig } from './kinds.ts';

/** The PaasConfig that opr-paas has marked as active, or else the cluster's only one. */
export function configOf(cache: TenantCache): { spec: PaasConfigSpec | undefined } | Problem {
  const [config, rival] = candidatesIn(cache);
  if (!config) return { spec: undefined };
  if (rival) {
    const message = `The cluster has ${cache.paasConfigs.store.size} PaasConfig objects. An admin must delete all but one.`;
    return { reason: 'AmbiguousPaasConfig', message };
  }
  return 'spec' in config
    ? config
    : { reason: 'InvalidPaasConfig', message: `PaasConfig ${config.name}: ${config.invalid}.` };
}

export function mappingsOf(cache: TenantCache): Mappings {
  const specs = candidatesIn(cache).map((config) => ('spec' in config ? config.spec : config.readable));
  if (specs.length === 0) return [undefined];
  return specs.includes(undefined) ? 'unknown' : specs;
}

function candidatesIn({ paasConfigs }: TenantCache): StoredConfig[] {
  const all = paasConfigs.store.values();
  const active = all.filter(({ facts }) => facts.active);
  return active.length > 0 ? active : all;
}
