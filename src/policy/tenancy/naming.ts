// How a Paas's own spec and the names of its namespaces relate.
import type { FieldPath } from '../../common/text.ts';
import type { Paas, PaasFacts } from './model.ts';

/** A namespace that a Paas's own spec asks for. */
export interface Declaration {
  namespace: string;
  source: 'system' | 'namespaces' | 'capabilities';
  path: FieldPath;
}

export function namespaceFor(paas: string, ownPart: string): string {
  return `${paas}-${ownPart}`;
}

/** The namespace's name without its Paas's prefix. Empty for the system namespace. */
export function ownPartOf(paas: string, namespace: string): string {
  return namespace.slice(paas.length + 1);
}

export function isUnder(paas: string, namespace: string): boolean {
  return namespace.startsWith(paas) && (namespace.length === paas.length || namespace[paas.length] === '-');
}

/** Every name that a Paas with a claim on this namespace could have: `a`, `a-b` and `a-b-c` for `a-b-c`. */
export function prefixesOf(namespace: string): string[] {
  const prefixes = [];
  for (let end = namespace.indexOf('-'); end >= 0; end = namespace.indexOf('-', end + 1)) {
    prefixes.push(namespace.slice(0, end));
  }
  prefixes.push(namespace);
  return prefixes;
}

/** Whether the Paas claims this namespace, which starts with its name, without the help of a PaasNS. */
export function declares(paas: Paas, namespace: string, facts: PaasFacts): boolean {
  const isHeld = (): boolean => facts.namespace(namespace)?.holder === paas.name;
  if (namespace === paas.name) return paas.legacy || isHeld();
  const ownPart = ownPartOf(paas.name, namespace);
  if (paas.namespaces.has(ownPart)) return true;
  if (!paas.capabilities.has(ownPart)) return false;
  // From 3.13 the operator makes no namespace for a capability without quota; an older one may have.
  const config = paas.legacy ? undefined : facts.activeConfig();
  return !config?.active || config.capabilitiesWithQuota.includes(ownPart) || isHeld();
}

export function declarationsOf(paas: Paas, facts: PaasFacts): Declaration[] {
  const entry = (source: Declaration['source'], ownPart: string, key: string | number): Declaration => ({
    namespace: namespaceFor(paas.name, ownPart),
    source,
    path: ['spec', source, key],
  });
  const candidates: Declaration[] = [
    { namespace: paas.name, source: 'system', path: ['metadata', 'name'] },
    ...[...paas.namespaces].map(([name, key]) => entry('namespaces', name, key)),
    ...[...paas.capabilities]
      .filter((name) => !paas.namespaces.has(name))
      .map((name) => entry('capabilities', name, name)),
  ];
  return candidates.filter(({ namespace }) => declares(paas, namespace, facts));
}

/**
 * `start` and each namespace that PaasNS objects stack on it, whoever holds them, as the operator walks them.
 * Each maps to the namespace of the PaasNS that first asks for it. The walk ends once it has more than `limit`.
 */
export function stackedOn(
  paas: string,
  start: readonly string[],
  facts: Pick<PaasFacts, 'paasNsIn'>,
  limit = Infinity,
): Map<string, string | undefined> {
  const found = new Map<string, string | undefined>();
  for (const namespace of start) found.set(namespace, undefined);
  for (const parent of found.keys()) {
    for (const { name } of facts.paasNsIn(parent)) {
      if (found.size > limit) return found;
      const child = namespaceFor(paas, name);
      if (!found.has(child)) found.set(child, parent);
    }
  }
  return found;
}
