// Why the slices of a pool never exceed its total:
//
// 1. A slice rises only in a write that is conditional on the revision of its ResourceQuota.
// 2. Before that write, the ledger stores a grant: that revision, and the slice to be.
// 3. So `ceilingOf` is an upper bound on a slice until the ledger changes, however old one's copy of the quota is.
// 4. A grant is stored only if the ceilings then fit the total, and only if the ledger has not changed meanwhile.
//
// A slice may fall at any time, and no step has to be undone: any write to a quota voids a grant that it has not used.
import { above, amountOf, type Amounts, amountsFor, largest, max, min, sum } from './amounts.ts';

/** The ResourceQuota of one namespace, at one revision. */
export interface Member {
  uid: string;
  namespace: string;
  revision: bigint;
  slice: Amounts;
  used: Amounts;
}

/** Leave for a member to raise its slice, in a write that replaces `revision`. */
export interface Grant {
  namespace: string;
  revision: bigint;
  slice: Amounts;
}

/** Namespaces that share a total, as far as they are known. */
export interface Pool<M extends Member = Member> {
  total: Amounts;
  /** The latest grant of each member, by its uid. */
  grants: ReadonlyMap<string, Grant>;
  members: readonly M[];
}

/** The slice that each of some members should have. Resources that it leaves out stay as they are. */
export type Plan<M extends Member = Member> = Map<M, Map<string, bigint>>;

/** The grant of a member, unless a later revision of it has been seen. */
export function pendingGrant({ grants }: Pool, member: Member): Grant | undefined {
  const grant = grants.get(member.uid);
  return grant && grant.revision >= member.revision ? grant : undefined;
}

/** The most that a member's slice can be, or become without another grant. */
export function ceilingOf(pool: Pool, member: Member): Amounts {
  return (pendingGrant(pool, member) ?? member).slice;
}

/** What no other member can have. `used` passes the slice in an adopted namespace, or after the total is lowered. */
export function heldBy(pool: Pool, member: Member, resource: string): bigint {
  return max(amountOf(ceilingOf(pool, member), resource), amountOf(member.used, resource));
}

/** Grants, by uid, to quotas that are not among the members: either gone, or too new to have been seen. */
export function orphansOf({ grants, members }: Pool): Map<string, Grant> {
  const orphans = new Map(grants);
  for (const { uid } of members) orphans.delete(uid);
  return orphans;
}

/** What nobody holds. Negative if more is held than there is. */
export function freeOf(pool: Pool, resource: string): bigint {
  const orphaned = [...orphansOf(pool).values()].map(({ slice }) => amountOf(slice, resource));
  const held = pool.members.map((member) => heldBy(pool, member, resource));
  return amountOf(pool.total, resource) - sum(orphaned) - sum(held);
}

export function usedOf({ total, members }: Pool): Amounts {
  return amountsFor(total.keys(), (resource) => sum(members.map(({ used }) => amountOf(used, resource))));
}

export function planSlice<M extends Member>(plan: Plan<M>, member: M, resource: string, amount: bigint): void {
  plan.set(member, (plan.get(member) ?? new Map<string, bigint>()).set(resource, amount));
}

/** The slice that takes a member down to `target` and raises nothing, or undefined if it holds no more than that. */
export function shrunk(pool: Pool, member: Member, target: Amounts): Amounts | undefined {
  const ceiling = ceilingOf(pool, member);
  if ([...target].every(([resource, amount]) => amount >= amountOf(ceiling, resource))) return undefined;
  return new Map([...member.slice].map(([resource, held]) => [resource, min(held, target.get(resource) ?? held)]));
}

/**
 * The grants that let these members raise their slices, by uid. Undefined if that could pass the total, or if one of
 * them is known to have moved on. This alone keeps the promise: a plan may be wrong, or rest on old facts.
 */
export function grantsFor(pool: Pool, raises: ReadonlyMap<Member, Amounts>): Map<string, Grant> | undefined {
  const grants = new Map<string, Grant>();
  const raised = new Set<string>();
  const latest = new Map(pool.members.map((member) => [member.uid, (pendingGrant(pool, member) ?? member).revision]));
  for (const [member, target] of raises) {
    const { uid, namespace, revision } = member;
    if (latest.get(uid) !== revision) return undefined;
    const ceiling = ceilingOf(pool, member);
    const resources = above(target, ceiling);
    if (resources.length > 0) grants.set(uid, { namespace, revision, slice: largest(ceiling, target) });
    for (const resource of resources) raised.add(resource);
  }
  const after = { ...pool, grants: new Map([...pool.grants, ...grants]) };
  return [...raised].every((resource) => freeOf(after, resource) >= 0n) ? grants : undefined;
}
