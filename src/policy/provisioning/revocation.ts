// Who may keep a role while a Paas or the PaasConfig cannot be acted on. Access then only shrinks.
import type { RbacV1Subject } from '@kubernetes/client-node';
import { membersOf, subjectsByRole } from './access.ts';
import { isPaasConfigSpec, isPaasSpec, type PaasConfigSpec, type PaasSpec } from './objects.schema.ts';

/** The PaasConfig specs that may be the one that is meant, or `unknown` if one's roles cannot be read. */
export type Mappings = (PaasConfigSpec | undefined)[] | 'unknown';

/** What an invalid spec still says of access. A group that cannot be read names nobody. */
export function readablePartOf(spec: unknown): PaasSpec {
  const { groups, namespaces } = (spec ?? {}) as PaasSpec;
  const readable = Object.entries(groups ?? {}).filter(([key, group]) => isPaasSpec({ groups: { [key]: group } }));
  return { groups: Object.fromEntries(readable), ...(isPaasSpec({ namespaces }) && { namespaces }) };
}

/** What an invalid PaasConfig still says of roles, if that can be read. */
export function rolesPartOf(spec: unknown): PaasConfigSpec | undefined {
  const part = { rolemappings: (spec as PaasConfigSpec | undefined)?.rolemappings };
  return isPaasConfigSpec(part) ? part : undefined;
}

/** Those to whom any of the mappings gives the role, in a namespace that is open to `only`, or to all if that is empty. */
export function possibleHolders(
  spec: PaasSpec,
  only: readonly string[],
  mappings: Mappings,
  role: string,
): RbacV1Subject[] {
  if (mappings !== 'unknown') return mappings.flatMap((config) => subjectsByRole(spec, only, config).get(role) ?? []);
  const groups = Object.entries(spec.groups ?? {}).filter(([key]) => only.length === 0 || only.includes(key));
  return membersOf({ groups: Object.fromEntries(groups) });
}

export function among(subjects: readonly RbacV1Subject[], allowed: readonly RbacV1Subject[]): RbacV1Subject[] {
  const keyOf = ({ kind, name }: RbacV1Subject): string => `${kind} ${name}`;
  const keys = new Set(allowed.map(keyOf));
  return subjects.filter((subject) => keys.has(keyOf(subject)));
}
