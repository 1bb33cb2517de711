import type { ResourceList } from '../quota/amounts.ts';
import type { Paas } from '../tenancy/model.ts';
import type { PaasConfigSpec, PaasSpec, Quantities } from './objects.schema.ts';

/** The Paas's own quota, under the key undefined, and then that of each capability which has one. */
export function totalsOf(
  paas: Paas,
  spec: PaasSpec,
  config: PaasConfigSpec = {},
): Map<string | undefined, ResourceList> {
  const totals = new Map<string | undefined, ResourceList>([[undefined, asText(spec.quota)]]);
  for (const name of [...paas.capabilities].sort()) {
    const total = asText({ ...config.capabilities?.[name]?.quotas?.defaults, ...spec.capabilities?.[name]?.quota });
    if (Object.keys(total).length > 0) totals.set(name, total);
  }
  return totals;
}

function asText(quantities: Quantities = {}): ResourceList {
  return Object.fromEntries(Object.entries(quantities).map(([resource, amount]) => [resource, String(amount)]));
}
