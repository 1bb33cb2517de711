// A claim stands if its Paas owns a parent namespace, and a Paas owns a namespace if no rival's claim stands. Two Paas
// can thus undercut each other in a circle. `settle` computes the well-founded model of these rules, by alternating
// fixpoints: the answer does not depend on any order, and a namespace in such a circle belongs to no Paas.
import type { PaasNsRef } from './model.ts';

type Certainty = 'surely' | 'possibly';

/** A claim that one Paas may have on one namespace. */
export interface NamespaceClaim {
  paas: string;
  namespace: string;
  holder: string | undefined;
  /** The Paas's own spec asks for the namespace, so the claim needs no parent. */
  declared: boolean;
  /** The same Paas's claims on the namespaces whose PaasNS objects ask for this one. */
  parents: NamespaceClaim[];
  /** Other Paas's claims on this namespace, where it has no holder. */
  rivals: NamespaceClaim[];
  stands: Record<Certainty, boolean>;
  owns: Record<Certainty, boolean>;
  /** The answer of `Hierarchy.supportersOf`, once it has been asked. */
  supporters?: readonly PaasNsRef[];
}

/** Fills in `stands` and `owns`. Each parent and rival must be in `open`, or settled before. */
export function settle(open: readonly NamespaceClaim[]): void {
  const children = new Map(open.map((claim) => [claim, [] as NamespaceClaim[]]));
  for (const claim of open) for (const parent of claim.parents) children.get(parent)?.push(claim);

  function spread(certainty: Certainty, ofRivals: Certainty): number {
    for (const claim of open) claim.stands[certainty] = claim.owns[certainty] = false;
    const standing = new Set(
      open.filter(({ declared, parents }) => declared || parents.some((p) => p.owns[certainty])),
    );
    for (const claim of standing) {
      const { holder, paas, rivals } = claim;
      claim.stands[certainty] = true;
      claim.owns[certainty] = holder ? holder === paas : !rivals.some((rival) => rival.stands[ofRivals]);
      if (claim.owns[certainty]) children.get(claim)?.forEach((child) => standing.add(child));
    }
    return standing.size;
  }

  let sure = 0;
  let before;
  do {
    before = sure;
    spread('possibly', 'surely');
    sure = spread('surely', 'possibly');
  } while (sure !== before);
}
