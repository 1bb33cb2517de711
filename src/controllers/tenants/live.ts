// Reads from the API server that confirm what the cache says, before a step that could lead to a loss.
import { KINDS, newStore } from '../../cache/kinds.ts';
import { LiveFacts } from '../../cache/live-facts.ts';
import { mapAll } from '../../common/for-all.ts';
import type { Named } from '../../kube/store.ts';
import { Hierarchy } from '../../policy/tenancy/hierarchy.ts';
import { isUnder } from '../../policy/tenancy/naming.ts';
import { type Api, StaleError } from './api.ts';
import type { TenantCache } from './cache.ts';
import type { StoredCrd } from './kinds.ts';

/** What the cache says of a Paas. */
interface Expectation {
  paas: string;
  exists: boolean;
  crds: string;
  /** By namespace. */
  isRequested: ReadonlyMap<string, boolean>;
}

/** The part of a stamp that names the CRDs, as the cache has them. */
export function cachedCrds({ crds }: TenantCache): string {
  return uidsOf([crds.paas, crds.paasNs].flatMap(({ store }) => store.values()));
}

/** Throws a StaleError unless the API server agrees. */
export async function confirm(api: Api, cache: TenantCache, expectation: Expectation): Promise<void> {
  const { paas, exists, isRequested } = expectation;
  const facts = new LiveFacts(cache.inventory);
  for (;;) {
    const hierarchy = new Hierarchy(facts);
    const differences = [...isRequested].filter(
      ([namespace, expected]) => (isUnder(paas, namespace) && hierarchy.claims(paas, namespace)) !== expected,
    );
    const agrees = Boolean(facts.paas(paas)) === exists && differences.length === 0;
    const queries = facts.takeWanted();
    if (queries.length === 0) {
      if (!agrees) throw new StaleError(`Paas ${paas} has changed`);
      break;
    }
    await mapAll(queries, async (query) =>
      facts.learn(query, newStore(query.kind, await api.list<Named>(KINDS[query.kind], query))),
    );
  }
  // Read last: CRDs that are intact now were so during the reads above, since a deletion cannot be taken back.
  await confirmCrds(api, cache, expectation.crds);
}

export async function confirmCrds(api: Api, { crds }: TenantCache, expected: string): Promise<void> {
  const lists = [crds.paas, crds.paasNs, crds.paasConfigs].map(({ kind }) => api.list(kind));
  const intact = (await Promise.all(lists)).flat().filter(({ terminating }) => !terminating);
  if (intact.length < lists.length || uidsOf(intact.slice(0, 2)) !== expected) {
    throw new StaleError('the CRDs have changed');
  }
}

function uidsOf(crds: StoredCrd[]): string {
  return crds.map(({ uid }) => uid).join('/');
}
