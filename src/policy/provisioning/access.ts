// Who gets which role.
import type { RbacV1Subject, V1PolicyRule } from '@kubernetes/client-node';
import { PAAS_GROUP } from '../tenancy/model.ts';
import type { Group, PaasConfigSpec, PaasSpec } from './objects.schema.ts';

export const RBAC_GROUP = 'rbac.authorization.k8s.io';
const DEFAULT_ROLE = 'default';
const WITHOUT_CONFIG: PaasConfigSpec = { rolemappings: { [DEFAULT_ROLE]: ['admin'] } };
/** The value of the first component of a distinguished name, in which a backslash escapes a comma. */
const FIRST_VALUE = /^(?:[^=,]*=)?((?:\\.|[^,\\])*)/;

/** The subjects of each ClusterRole in a namespace that is open to the groups in `only`, or to all if that is empty. */
export function subjectsByRole(
  { groups = {} }: PaasSpec,
  only: readonly string[],
  { rolemappings = {} }: PaasConfigSpec = WITHOUT_CONFIG,
): Map<string, RbacV1Subject[]> {
  const mappings = new Map(Object.entries(rolemappings));
  const holders = new Map<string, Group[]>();
  for (const [key, group] of Object.entries(groups)) {
    if (only.length > 0 && !only.includes(key)) continue;
    const roles = rolesOf(group).flatMap((role) => mappings.get(role) ?? []);
    for (const role of roles) holders.set(role, [...(holders.get(role) ?? []), group]);
  }
  const all = [...holders].map(([role, ofRole]) => [role, subjectsOf(ofRole)] as const);
  return new Map(all.filter(([, subjects]) => subjects.length > 0));
}

/** The roles that groups ask for, and that grant nothing. */
export function unmappedRoles({ groups = {} }: PaasSpec, { rolemappings = {} } = WITHOUT_CONFIG): string[] {
  return [...new Set(Object.values(groups).flatMap(rolesOf))].filter((role) => !Object.hasOwn(rolemappings, role));
}

function rolesOf({ roles }: Group): readonly string[] {
  return roles?.length ? roles : [DEFAULT_ROLE];
}

export function membersOf({ groups = {} }: PaasSpec): RbacV1Subject[] {
  return subjectsOf(Object.values(groups));
}

/** Lets members read a Paas and its namespaces by name. */
export function readerRules(paas: string, namespaces: readonly string[]): V1PolicyRule[] {
  const verbs = ['get', 'list', 'watch'];
  const rules = [
    { apiGroups: [PAAS_GROUP], resources: ['paas'], resourceNames: [paas], verbs },
    { apiGroups: [''], resources: ['namespaces'], resourceNames: namespaces.toSorted(), verbs },
  ];
  // A rule without names would cover every namespace.
  return rules.filter(({ resourceNames }) => resourceNames.length > 0);
}

/** Sorted and without repeats, so that the same people always make the same binding. */
function subjectsOf(groups: readonly Group[]): RbacV1Subject[] {
  const subjects = (kind: string, names: string[]): RbacV1Subject[] =>
    [...new Set(names.filter(Boolean))].sort().map((name) => ({ apiGroup: RBAC_GROUP, kind, name }));
  const groupNames = groups.map(({ query = '' }) => groupNameOf(query));
  const userNames = groups.flatMap(({ query, users = [] }) => (query ? [] : users));
  return [...subjects('Group', groupNames), ...subjects('User', userNames)];
}

function groupNameOf(query: string): string {
  const [, value = ''] = FIRST_VALUE.exec(query) ?? [];
  return value.trim().replace(/\\(.)/g, '$1');
}
