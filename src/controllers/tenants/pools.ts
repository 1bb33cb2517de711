import type { ResourceList } from '../../policy/quota/amounts.ts';
import type { QuotaPool } from '../quota/pool-reconciler.ts';
import type { Outcome, Tenant } from './namespaces.ts';

/** Which namespaces share which total. A released namespace counts against the Paas's own total. */
export function poolsOf(
  totals: Map<string | undefined, ResourceList>,
  { requests }: Tenant,
  outcomes: Outcome[],
): QuotaPool[] {
  const namespaces = outcomes.flatMap(({ name, stored, isNew = false }) =>
    stored ? { name, terminating: stored.terminating, isNew } : [],
  );
  const poolOf = (name: string): string | undefined => {
    const capability = requests.get(name)?.capability;
    return totals.has(capability) ? capability : undefined;
  };
  return [...totals].map(([capability, total]) => ({
    capability,
    total,
    namespaces: namespaces.filter(({ name }) => poolOf(name) === capability),
  }));
}
