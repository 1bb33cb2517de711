import { isDnsLabel } from '../../common/names.ts';
import type { FieldPath } from '../../common/text.ts';
import type { Change } from './change.ts';
import type { Hierarchy } from './hierarchy.ts';
import type { Paas } from './model.ts';
import { declarationsOf, declares, namespaceFor, prefixesOf, stackedOn } from './naming.ts';

/** A namespace that a write makes a Paas claim. */
export interface NewClaim {
  paas: string;
  namespace: string;
  /** The namespace of the PaasNS that is written, if one is. */
  home?: string;
  /** The field that causes the claim. */
  path: FieldPath;
  /** The other Paas that could claim the same namespace, whether or not they exist. */
  rivals: string[];
}

type Asked = Pick<NewClaim, 'namespace' | 'path'>;

/** The Paas that a write belongs to, and the namespaces that the object itself newly asks for. */
export function askedForBy(change: Change, hierarchy: Hierarchy): { paas: Paas; asked: Asked[] } | undefined {
  const { kind, operation, object, old } = change;
  const { facts } = hierarchy;
  if (operation === 'DELETE' || object.terminating) return undefined;
  if (kind === 'Paas') {
    const asked = declarationsOf(object, facts).filter(({ namespace }) => !(old && declares(old, namespace, facts)));
    return { paas: object, asked };
  }
  const paas = old ? undefined : hierarchy.ownerOf(object.namespace);
  if (!paas) return undefined;
  const namespace = namespaceFor(paas.name, object.name);
  return { paas, asked: declares(paas, namespace, facts) ? [] : [{ namespace, path: ['metadata', 'name'] }] };
}

/** The new claims for which a rival is possible, those of revived PaasNS objects included. */
export function contestableClaimsOf(change: Change, hierarchy: Hierarchy): NewClaim[] {
  const { paas, asked = [] } = askedForBy(change, hierarchy) ?? {};
  if (!paas) return [];
  const { name, legacy } = paas;
  const home = change.kind === 'PaasNS' ? change.object.namespace : undefined;
  const claims: NewClaim[] = [];
  for (const { namespace, path } of withRevived(name, asked, hierarchy)) {
    // Only under operator 1.x can a Paas newly claim the namespace that has its own name.
    const rivals = prefixesOf(namespace).filter((rival) => rival !== name && (legacy || rival !== namespace));
    if (rivals.length > 0 && isDnsLabel(namespace)) claims.push({ paas: name, namespace, home, path, rivals });
  }
  return claims;
}

/** Adds the namespaces that stored PaasNS objects ask for, once the Paas has the namespace that they live in. */
function withRevived(paas: string, asked: Asked[], hierarchy: Hierarchy): Asked[] {
  const { facts } = hierarchy;
  const reviving = asked
    .map(({ namespace }) => namespace)
    .filter((namespace) => facts.paasNsIn(namespace).length > 0 && !hierarchy.claims(paas, namespace));
  if (reviving.length === 0) return asked;
  const paths = new Map(asked.map(({ namespace, path }) => [namespace, path]));
  for (const [namespace, parent] of stackedOn(paas, reviving, facts)) {
    if (parent && !paths.has(namespace)) paths.set(namespace, paths.get(parent) ?? []);
  }
  return [...paths].map(([namespace, path]) => ({ namespace, path }));
}
