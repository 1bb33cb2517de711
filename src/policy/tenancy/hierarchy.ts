import { numberComponents } from './loops.ts';
import { type NamespaceClaim, settle } from './namespace-claims.ts';
import type { Paas, PaasFacts, PaasNsRef } from './model.ts';
import { declares, isUnder, namespaceFor, ownPartOf, prefixesOf, stackedOn } from './naming.ts';

/**
 * Who claims and who owns a namespace. It looks upward from the name in question, so it reads only the facts that
 * the answer rests on, and it remembers answers, so the depth of a stack is paid for once.
 */
export class Hierarchy {
  private readonly settled = new Map<string, Map<string, NamespaceClaim>>();
  /** For each Paas, the numbers that `numberComponents` gave to its namespaces. */
  private readonly components = new Map<string, Map<string, number>>();
  /** Paas that have a rival. A change in one of them can change the answers for the others. */
  private readonly entangled = new Set<string>();

  /** A claim for which `isVouchedFor` is true counts as declared, so the facts above it are not read. */
  constructor(
    readonly facts: PaasFacts,
    private readonly isVouchedFor: (paas: string, namespace: string) => boolean = () => false,
  ) {}

  /** The Paas that the namespace belongs to. */
  ownerOf(namespace: string): Paas | undefined {
    const holder = this.facts.namespace(namespace)?.holder;
    const candidates = holder === undefined ? prefixesOf(namespace) : isUnder(holder, namespace) ? [holder] : [];
    const owner = candidates.find((paas) => this.owns(paas, namespace));
    return owner === undefined ? undefined : this.facts.paas(owner);
  }

  /** The names of all Paas that claim the namespace. */
  claimantsOf(namespace: string): string[] {
    return prefixesOf(namespace).filter((paas) => this.claims(paas, namespace));
  }

  /** In this method and those below, the namespace must start with the Paas's name. */
  claims(paas: string, namespace: string): boolean {
    return this.claimOf(paas, namespace)?.stands.possibly ?? false;
  }

  owns(paas: string, namespace: string): boolean {
    return this.claimOf(paas, namespace)?.owns.surely ?? false;
  }

  /** The PaasNS objects through which the Paas claims the namespace. */
  requestersOf(paas: string, namespace: string): PaasNsRef[] {
    return this.askingFor(paas, namespace).filter((paasNs) => this.owns(paas, paasNs.namespace));
  }

  /** Those of `requestersOf` that do not depend on the claim themselves, by living in or below the namespace. */
  supportersOf(paas: string, namespace: string): readonly PaasNsRef[] {
    const claim = this.claimOf(paas, namespace);
    if (!claim) return [];
    claim.supporters ??= this.requestersOf(paas, namespace).filter(
      (paasNs) => !this.isStackedOn(paas, paasNs.namespace, namespace),
    );
    return claim.supporters;
  }

  /** Whether `namespace` is `base`, or PaasNS objects lead to it from `base`, whoever holds the namespaces between. */
  isStackedOn(paas: string, namespace: string, base: string): boolean {
    if (namespace === base) return true;
    if (this.facts.paasNsIn(base).length === 0) return false;
    const numbers = this.components.get(paas) ?? new Map<string, number>();
    this.components.set(paas, numbers);
    numberComponents(
      base,
      (parent) => this.facts.paasNsIn(parent).map(({ name }) => namespaceFor(paas, name)),
      numbers,
    );
    const [own = Infinity, ofBase = 0] = [numbers.get(namespace), numbers.get(base)];
    // If a stored PaasNS in `namespace` asks for `base`, the numbers always decide, so a report needs no walks.
    return own < ofBase ? stackedOn(paas, [base], this.facts).has(namespace) : own === ofBase;
  }

  /** Call when this namespace, or a PaasNS in it, has changed. */
  forget(namespace: string): void {
    if (this.settled.size + this.components.size === 0) return;
    const stale = prefixesOf(namespace);
    for (const paas of stale) {
      this.settled.delete(paas);
      this.components.delete(paas);
    }
    if (!stale.some((paas) => this.entangled.has(paas))) return;
    for (const paas of this.entangled) this.settled.delete(paas);
    this.entangled.clear();
  }

  /** Call when a Paas or a PaasConfig has changed. */
  forgetAll(): void {
    this.settled.clear();
    this.components.clear();
    this.entangled.clear();
  }

  private claimOf(paas: string, namespace: string): NamespaceClaim | undefined {
    const open: NamespaceClaim[] = [];
    const wanted = this.findOrOpen(paas, namespace, open);
    if (open.length === 0) return wanted;
    // `link` appends to `open`. Recursion would overflow the call stack on a deep stack of namespaces.
    for (const claim of open) this.link(claim, open);
    settle(open);
    return wanted;
  }

  /** Undefined if nothing asks for the namespace. That answer is not remembered, since anyone can make names up. */
  private findOrOpen(name: string, namespace: string, open: NamespaceClaim[]): NamespaceClaim | undefined {
    const known = this.settled.get(name)?.get(namespace);
    if (known) return known;
    const paas = this.facts.paas(name);
    if (!paas) return undefined;
    const declared = this.isVouchedFor(name, namespace) || declares(paas, namespace, this.facts);
    if (!declared && this.askingFor(name, namespace).length === 0) return undefined;

    const claim: NamespaceClaim = {
      paas: name,
      namespace,
      holder: this.facts.namespace(namespace)?.holder,
      declared,
      parents: [],
      rivals: [],
      stands: { surely: false, possibly: false },
      owns: { surely: false, possibly: false },
    };
    this.settled.set(name, (this.settled.get(name) ?? new Map<string, NamespaceClaim>()).set(namespace, claim));
    open.push(claim);
    return claim;
  }

  private link(claim: NamespaceClaim, open: NamespaceClaim[]): void {
    const { paas, namespace } = claim;
    if (!claim.declared) {
      claim.parents = this.askingFor(paas, namespace).flatMap((ns) => this.findOrOpen(paas, ns.namespace, open) ?? []);
    }
    if (claim.holder) return;
    const rivals = prefixesOf(namespace).filter((name) => name !== paas && this.facts.paas(name));
    for (const rival of rivals) this.entangled.add(paas).add(rival);
    claim.rivals = rivals.flatMap((rival) => this.findOrOpen(rival, namespace, open) ?? []);
  }

  private askingFor(paas: string, namespace: string): readonly PaasNsRef[] {
    return namespace === paas ? [] : this.facts.paasNsNamed(ownPartOf(paas, namespace), paas);
  }
}
