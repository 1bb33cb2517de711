import type { Cache } from '../cache/cache.ts';
import { PAAS_KINDS } from '../cache/kinds.ts';
import type { LiveFacts } from '../cache/live-facts.ts';
import type { Change } from '../policy/tenancy/change.ts';
import { Hierarchy } from '../policy/tenancy/hierarchy.ts';
import type { Conflict } from '../policy/tenancy/ledger.ts';
import type { PaasFacts, PaasNsRef } from '../policy/tenancy/model.ts';
import { namespaceFor } from '../policy/tenancy/naming.ts';

/** A hierarchy over live facts that leaves out the costly reads which a current cache makes needless for `change`. */
export function liveHierarchyFor(change: Change, facts: LiveFacts, cache: Cache): Hierarchy {
  if (!cache.isCurrent(PAAS_KINDS)) return new Hierarchy(facts);
  const { inventory } = cache;
  const home = change.kind === 'PaasNS' ? change.object.namespace : undefined;
  const owner = home && (facts.namespace(home)?.holder ?? inventory.hierarchy.ownerOf(home)?.name);
  if (home && !owner) return new Hierarchy(facts);
  // An object that the cache lacks matters only if it may be why the PaasNS's own Paas has the home, or has a target
  // that exists with no holder. A rival's is in the ledger of reservations.
  const mustList = (paas: string): boolean => {
    if (!home || paas !== owner) return false;
    const target = facts.namespace(namespaceFor(owner, change.object.name));
    return !inventory.hierarchy.owns(owner, home) || (target !== undefined && !target.holder);
  };
  return new Hierarchy(
    findingPaasNs(facts, (name, paas) => (mustList(paas) ? undefined : inventory.paasNsNamed(name, paas))),
    // That a PaasNS's own Paas owns a namespace is never the cause of a denial, so it needs no confirmation.
    (paas, namespace) => paas === owner && inventory.hierarchy.owns(paas, namespace),
  );
}

/** Whether the rival of a conflict has the name, by an object that was stored and that the cache may still lack. */
export function wasStored({ claim, rival, homes }: Conflict, facts: LiveFacts, cache: Cache): boolean {
  if (!homes || !cache.isCurrent(PAAS_KINDS)) return new Hierarchy(facts).claims(rival, claim.namespace);
  const hierarchy = new Hierarchy(
    findingPaasNs(facts, (name, paas) => [
      ...cache.inventory.paasNsNamed(name, paas),
      ...(paas === rival ? homes.map((namespace) => ({ namespace, name })) : []),
    ]),
    // A home was the rival's when its entry was written, and the cache may lack the reason too.
    (paas, namespace) => paas === rival && namespace !== claim.namespace && homes.includes(namespace),
  );
  return hierarchy.claims(rival, claim.namespace);
}

/**
 * A list by name makes the API server go through every PaasNS. So where `candidates` can tell which objects there may
 * be, each of those is read by itself.
 */
function findingPaasNs(
  facts: LiveFacts,
  candidates: (name: string, paas: string) => readonly PaasNsRef[] | undefined,
): PaasFacts {
  return {
    paas: (name) => facts.paas(name),
    namespace: (name) => facts.namespace(name),
    activeConfig: () => facts.activeConfig(),
    paasNsIn: (namespace) => facts.paasNsIn(namespace),
    paasNsNamed: (name, paas) =>
      candidates(name, paas)?.filter((paasNs) => facts.hasPaasNs(paasNs)) ?? facts.paasNsNamed(name, paas),
  };
}
