import { groupBy } from '../common/group-by.ts';
import { isDnsLabel } from '../common/names.ts';
import type { Paas } from '../policy/tenancy/model.ts';
import { type Declaration, declarationsOf, declares, namespaceFor } from '../policy/tenancy/naming.ts';
import { orphanedNamespaces } from './audit/tenancy.ts';
import type { Facts } from './coverage.ts';

export type Status = 'ok' | 'missing' | 'conflict' | 'invalid' | 'loop' | 'duplicate' | 'orphaned' | 'unknown';

export interface Branch {
  namespace: string;
  /** The namespace of the PaasNS that asks for it. */
  parent?: string;
  depth: number;
  source: Declaration['source'] | 'paasns' | 'none';
  status: Status;
  detail?: string;
}

export interface Tree {
  paas: string;
  terminating: boolean;
  /** In depth-first order. The list is flat, since a stack of namespaces may be deeper than the call stack. */
  namespaces: Branch[];
}

/** A branch that is yet to be visited. */
type Pending = Omit<Branch, 'status' | 'detail'>;

export function treesOf(allPaas: readonly Paas[], facts: Facts): Tree[] {
  const orphans = groupBy(orphanedNamespaces(facts), ({ holder }) => holder);
  return allPaas.map((paas) => {
    const namespaces = branchesOf(paas, facts);
    for (const { name } of orphans.get(paas.name) ?? []) {
      namespaces.push({ namespace: name, depth: 0, source: 'none', status: 'orphaned' });
    }
    return { paas: paas.name, terminating: paas.terminating, namespaces };
  });
}

function branchesOf(paas: Paas, facts: Facts): Branch[] {
  const { inventory } = facts;
  const branches: Branch[] = [];
  /** The depth at which each namespace is drawn with its children. */
  const drawn = new Map<string, number>();
  const path: string[] = [];
  const roots = declarationsOf(paas, inventory);
  const declared = new Set(roots.map(({ namespace }) => namespace));
  const stack = roots.map(({ namespace, source }): Pending => ({ namespace, depth: 0, source })).sort(lastFirst);
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { namespace, depth } = next;
    path.length = depth;
    if (depth > 0 && (drawn.has(namespace) || declared.has(namespace))) {
      branches.push({ ...next, status: path[drawn.get(namespace) ?? 0] === namespace ? 'loop' : 'duplicate' });
      continue;
    }
    drawn.set(namespace, depth);
    path.push(namespace);
    branches.push({ ...next, ...statusOf(paas.name, namespace, facts) });
    for (const child of childrenOf(next, paas, facts).sort(lastFirst)) stack.push(child);
  }
  return branches;
}

function childrenOf({ namespace: parent, depth }: Pending, paas: Paas, { inventory }: Facts): Pending[] {
  if (!inventory.hierarchy.owns(paas.name, parent)) return [];
  const requested = inventory.paasNsIn(parent).map(({ name }) => namespaceFor(paas.name, name));
  // PaasNS objects in the system namespace are the operator's copies of what the Paas declares.
  const children = requested.filter((namespace) => parent !== paas.name || !declares(paas, namespace, inventory));
  return children.map((namespace) => ({ namespace, parent, depth: depth + 1, source: 'paasns' }));
}

function lastFirst(a: Pending, b: Pending): number {
  return a.namespace < b.namespace ? 1 : -1;
}

function statusOf(paas: string, namespace: string, { inventory, coverage }: Facts): Pick<Branch, 'status' | 'detail'> {
  if (!isDnsLabel(namespace)) return { status: 'invalid', detail: 'no namespace can have this name' };
  const existing = inventory.namespace(namespace);
  const rivals = inventory.hierarchy.claimantsOf(namespace).filter((claimant) => claimant !== paas);
  const conflicts = rivals.length > 0 ? [`also claimed by ${rivals.join(', ')}`] : [];
  if (existing && existing.holder !== paas)
    conflicts.push(existing.holder ? `held by ${existing.holder}` : 'exists with no holder');
  if (conflicts.length > 0) return { status: 'conflict', detail: conflicts.join('; ') };
  if (existing) return { status: 'ok' };
  return coverage.sees('namespaces', namespace)
    ? { status: 'missing' }
    : { status: 'unknown', detail: 'you may not read it' };
}
