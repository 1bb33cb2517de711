// The labels and annotations on a managed namespace. They are all that the reconciler remembers.
import type { V1ObjectMeta } from '@kubernetes/client-node';
import { digestOf } from '../../common/digest.ts';
import type { Release } from '../../policy/provisioning/release.ts';
import type { Request } from '../../policy/provisioning/requests.ts';
import type { NamespaceSettings } from '../../policy/provisioning/settings.ts';
import { MANAGED_BY } from '../../policy/tenancy/model.ts';

const RELEASED = 'paasgate.io/released';
const STAMP = 'paasgate.io/stamp';
const GROUPS = 'paasgate.io/groups';
const GROUPS_HOME = 'paasgate.io/groups-set-in';
const GUARDRAILS = 'paasgate.io/guardrails';

export interface Marks {
  paas: string | undefined;
  stamp: string | undefined;
  release: Release | undefined;
  /** The groups that it is restricted to, as JSON. A restriction must outlive the request that set it. */
  groups: string | undefined;
  /** The namespace of the PaasNS that set the restriction, if one did. */
  groupsHome: string | undefined;
}

export type Guardrails = Pick<NamespaceSettings, 'labels' | 'annotations'>;

export function readMarks({ labels = {}, annotations = {} }: V1ObjectMeta): Marks {
  const release = labels[RELEASED] as Release | undefined;
  const { [STAMP]: stamp, [GROUPS]: groups, [GROUPS_HOME]: groupsHome } = annotations;
  return { paas: labels[MANAGED_BY], stamp, release, groups, groupsHome };
}

/** For a merge patch, which removes a mark whoever set it. A restore does not keep field managers. */
export function marksPatch({ paas, stamp, release, groups, groupsHome }: Marks): object {
  return {
    labels: { [MANAGED_BY]: paas, [RELEASED]: release ?? null },
    annotations: { [STAMP]: stamp, [GROUPS]: groups ?? null, [GROUPS_HOME]: groupsHome ?? null },
  };
}

/**
 * A restriction to some groups can be changed only by the Paas, or by a PaasNS in the namespace that it was set from.
 * Otherwise any member could lift it with a PaasNS in another namespace.
 */
export function restrictionOf(stored: Marks, request: Request | undefined): Pick<Marks, 'groups' | 'groupsHome'> {
  const { groups, groupsHome } = stored;
  if (!request || (groups !== undefined && !request.isDeclared && request.home !== groupsHome))
    return { groups, groupsHome };
  if (request.groups.length === 0) return { groups: undefined, groupsHome: undefined };
  return { groups: JSON.stringify(request.groups), groupsHome: request.home };
}

/** Throws if someone has edited the annotation into something else, so that it never reads as "all groups". */
export function parseGroups(text = '[]'): string[] {
  if (!/^\[("([^"\\]|\\.)*",?)*\]$/.test(text)) throw new Error(`its annotation ${GROUPS} is not a list of names`);
  return JSON.parse(text) as string[];
}

/** The digest shows that a key has been taken out of the settings, and is still to be taken off the namespace. */
export function guardrailsOf({ labels, annotations }: NamespaceSettings): Guardrails {
  return { labels, annotations: { ...annotations, [GUARDRAILS]: digestOf({ labels, annotations }) } };
}

export function hasGuardrails(metadata: V1ObjectMeta, guardrails: Guardrails): boolean {
  return (['labels', 'annotations'] as const).every((field) =>
    Object.entries(guardrails[field]).every(([key, value]) => metadata[field]?.[key] === value),
  );
}

/** For a server-side apply. It repeats the stamp, since an apply removes the earlier fields that it leaves out. */
export function appliedMetadata({ labels, annotations }: Guardrails, paas: string, stamp: string | undefined): object {
  return { labels: { ...labels, [MANAGED_BY]: paas }, annotations: { ...annotations, [STAMP]: stamp } };
}
