// Which namespaces a Paas asks for, and on which terms.
import { isDnsLabel } from '../../common/names.ts';
import type { Hierarchy } from '../tenancy/hierarchy.ts';
import { ADOPT_BY, type Paas, type PaasNsRef } from '../tenancy/model.ts';
import { declarationsOf, ownPartOf, stackedOn } from '../tenancy/naming.ts';
import type { PaasSpec } from './objects.schema.ts';

/** Why something is not ready. The reason is that of a condition. */
export interface Problem {
  reason: string;
  message: string;
}

export interface Requester extends PaasNsRef {
  groups: readonly string[];
  /** RFC 3339 in UTC, which sorts as text. */
  createdAt: string;
}

export interface Request {
  /** The Paas's own spec asks for it, and not only a PaasNS. */
  isDeclared: boolean;
  /** The keys of the groups that get access. Empty means all. */
  groups: readonly string[];
  /** The namespace of the PaasNS that sets the groups. Undefined where the Paas's own spec does. */
  home: string | undefined;
  capability: string | undefined;
  /** Why the Paas cannot have it. */
  problem: Problem | undefined;
}

export interface Requests {
  /** By namespace, parents first. */
  requests: Map<string, Request>;
  /** Namespaces whose PaasNS still exists, but in a namespace that the Paas has lost to someone else. */
  cutOff: Set<string>;
}

export function requestsOf(
  paas: Paas,
  { namespaces = {} }: PaasSpec,
  hierarchy: Hierarchy,
  requesterOf: (paasNs: PaasNsRef) => Requester | undefined,
): Requests {
  const declared = new Set(declarationsOf(paas, hierarchy.facts).map(({ namespace }) => namespace));
  const entries = new Map(Array.isArray(namespaces) ? [] : Object.entries(namespaces));
  const requests = new Map<string, Request>();
  const cutOff = new Set<string>();
  for (const namespace of stackedOn(paas.name, [...declared], hierarchy.facts).keys()) {
    if (!hierarchy.claims(paas.name, namespace)) {
      cutOff.add(namespace);
      continue;
    }
    const ownPart = ownPartOf(paas.name, namespace);
    const isDeclared = declared.has(namespace);
    // The first to ask sets the groups. Otherwise anyone could open a restricted namespace by asking for it again.
    const first = isDeclared
      ? undefined
      : oldest(hierarchy.requestersOf(paas.name, namespace).flatMap((paasNs) => requesterOf(paasNs) ?? []));
    requests.set(namespace, {
      isDeclared,
      groups: (first ?? entries.get(ownPart))?.groups ?? [],
      home: first?.namespace,
      capability: paas.capabilities.has(ownPart) ? ownPart : undefined,
      problem: problemOf(paas.name, namespace, hierarchy),
    });
  }
  return { requests, cutOff };
}

function oldest(requesters: Requester[]): Requester | undefined {
  const rank = ({ createdAt, namespace }: Requester): string => `${createdAt} ${namespace}`;
  return requesters.sort((a, b) => (rank(a) < rank(b) ? -1 : 1))[0];
}

/** The team can read the status, so a message never says who holds a name. */
function problemOf(paas: string, namespace: string, hierarchy: Hierarchy): Problem | undefined {
  if (!isDnsLabel(namespace)) {
    return { reason: 'InvalidName', message: 'A namespace has at most 63 of a-z, 0-9 and "-". Choose another name.' };
  }
  const existing = hierarchy.facts.namespace(namespace);
  if (existing && existing.holder === undefined) {
    const message = `It exists already. Choose another name, or have an admin annotate it ${ADOPT_BY}=${paas}.`;
    return { reason: 'NamespaceExists', message };
  }
  if (hierarchy.owns(paas, namespace)) return undefined;
  return { reason: 'NameTaken', message: 'Someone else holds or claims this name. Choose another.' };
}
