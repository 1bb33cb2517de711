import type { Cache } from '../cache/cache.ts';
import { PAAS_KINDS } from '../cache/kinds.ts';
import type { LiveFacts } from '../cache/live-facts.ts';
import type { Change } from '../policy/tenancy/change.ts';
import { Hierarchy } from '../policy/tenancy/hierarchy.ts';

/** A hierarchy over live facts that leaves out the costly reads which a current cache makes needless for `change`. */
export function liveHierarchyFor(change: Change, facts: LiveFacts, cache: Cache): Hierarchy {
  if (!cache.isCurrent(PAAS_KINDS)) return new Hierarchy(facts);
  const { inventory } = cache;
  const home = change.kind === 'PaasNS' ? change.object.namespace : undefined;
  const owner = home && (facts.namespace(home)?.holder ?? inventory.hierarchy.ownerOf(home)?.name);
  if (home && !owner) return new Hierarchy(facts);
  return new Hierarchy(
    {
      paas: (name) => facts.paas(name),
      namespace: (name) => facts.namespace(name),
      activeConfig: () => facts.activeConfig(),
      paasNsIn: (namespace) => facts.paasNsIn(namespace),
      // A list by name makes the API server go through every PaasNS. So the cache finds a rival's objects, and each is
      // confirmed by itself. Those that the cache lacks yet are in the ledger of reservations.
      paasNsNamed: (name, paas) =>
        paas === owner
          ? facts.paasNsNamed(name, paas)
          : inventory.paasNsNamed(name, paas).filter((paasNs) => facts.hasPaasNs(paasNs)),
    },
    // That a PaasNS's own Paas owns a namespace is never the cause of a denial, so it needs no confirmation.
    (paas, namespace) => paas === owner && inventory.hierarchy.owns(paas, namespace),
  );
}
