import { above, amountOf, type Amounts, amountsFor, formatAmounts, min, sum } from './amounts.ts';
import { freeOf, heldBy, type Member, pendingGrant, type Plan, planSlice, type Pool, usedOf } from './pool.ts';
import { unitOf } from './quantity.ts';

/** A member's write of `status.used`, which waits for an answer. */
export interface Application<M extends Member = Member> {
  member: M;
  wanted: Amounts;
}

/** The resources of which the pool has too little. */
export interface Shortage {
  requested: Amounts;
  used: Amounts;
  total: Amounts;
  /** The namespace that uses the most of the first of them, if any uses it. */
  topUser: string | undefined;
}

export interface Loans<M extends Member> {
  /** The new slices of borrowers and of donors. */
  plan: Plan<M>;
  accepted: Set<Application<M>>;
  refused: Map<Application<M>, Shortage>;
}

/**
 * Finds the slack for each application in turn. One that is neither accepted nor refused has to wait for the next
 * round, since it needs what an earlier one holds, or has had to give to an earlier one.
 */
export function planLoans<M extends Member>(pool: Pool<M>, applications: readonly Application<M>[]): Loans<M> {
  const loans: Loans<M> = { plan: new Map(), accepted: new Set(), refused: new Map() };
  const draft = new Draft(pool, loans.plan, new Set(applications.map(({ member }) => member)));
  const used = usedOf(pool);
  for (const application of applications) {
    const shortage = shortageOf(pool, used, application);
    if (shortage) loans.refused.set(application, shortage);
    else if (draft.lend(application)) loans.accepted.add(application);
  }
  return loans;
}

/** It starts as Kubernetes' own message does, by which Argo Workflows, Tekton and others know to try again later. */
export function describeShortage(owner: string, { requested, used, total, topUser }: Shortage): string {
  const figures = `requested: ${formatAmounts(requested)}, used: ${formatAmounts(used)}, total: ${formatAmounts(total)}`;
  return `exceeded quota: ${owner}, ${figures}${topUser ? `; namespace ${topUser} uses the most` : ''}`;
}

/** The resources that the write raises past the slice. */
function lackingIn({ member, wanted }: Application): string[] {
  return above(wanted, member.slice).filter((resource) => amountOf(wanted, resource) > amountOf(member.used, resource));
}

function shortageOf({ total, members }: Pool, used: Amounts, application: Application): Shortage | undefined {
  const requested = (resource: string): bigint =>
    amountOf(application.wanted, resource) - amountOf(application.member.used, resource);
  const short = lackingIn(application).filter(
    (resource) => total.has(resource) && amountOf(used, resource) + requested(resource) > amountOf(total, resource),
  );
  const [first] = short;
  if (first === undefined) return undefined;
  const users = members.filter((member) => amountOf(member.used, first) > 0n);
  const [top] = users.sort((a, b) => Number(amountOf(b.used, first) - amountOf(a.used, first)));
  const only = (amounts: Amounts): Amounts => amountsFor(short, (resource) => amountOf(amounts, resource));
  return { requested: amountsFor(short, requested), used: only(used), total: only(total), topUser: top?.namespace };
}

/** A plan in the making. */
class Draft<M extends Member> {
  private readonly free: Map<string, bigint>;
  private readonly borrowers = new Set<M>();

  constructor(
    private readonly pool: Pool<M>,
    private readonly plan: Plan<M>,
    private readonly applicants: ReadonlySet<M>,
  ) {
    this.free = new Map(amountsFor(pool.total.keys(), (resource) => freeOf(pool, resource)));
  }

  lend(application: Application<M>): boolean {
    const { member, wanted } = application;
    const resources = lackingIn(application);
    if (this.plan.has(member) || !resources.every((resource) => this.pool.total.has(resource))) return false;
    const moves = resources.map((resource) => this.moveTo(member, resource, amountOf(wanted, resource)));
    if (moves.includes(undefined)) return false;
    for (const move of moves) move?.();
    this.borrowers.add(member);
    return true;
  }

  /** Takes from as few donors as will do. They and the borrower split what is left, so the next write need not borrow. */
  private moveTo(borrower: M, resource: string, wanted: bigint): (() => void) | undefined {
    const held = this.held(borrower, resource);
    // A grant may be waiting for this very write, if the answer to the plugin's last try came too late.
    if (held >= wanted) return () => planSlice(this.plan, borrower, resource, held);
    let spare = amountOf(this.free, resource) - (wanted - held);
    const donors: M[] = [];
    for (const { member, slack } of spare < 0n ? this.candidates(borrower, resource) : []) {
      donors.push(member);
      if ((spare += slack) >= 0n) break;
    }
    if (spare < 0n) return undefined;
    const unit = unitOf(resource);
    const share = (spare / BigInt(Math.max(2, donors.length + 1)) / unit) * unit;
    const kept = donors.map((donor) => min(share, this.slack(donor, resource)));
    return () => {
      donors.forEach((donor, index) => {
        planSlice(this.plan, donor, resource, amountOf(donor.used, resource) + (kept[index] ?? 0n));
      });
      const extra = donors.length > 0 ? spare - sum(kept) : share;
      planSlice(this.plan, borrower, resource, wanted + extra);
      this.free.set(resource, spare - sum(kept) - extra);
    };
  }

  /** Most slack first. Those with a write under way come last, since a write to a donor makes that fail. */
  private candidates(borrower: M, resource: string): { member: M; slack: bigint }[] {
    const isBusy = (member: M): boolean => this.applicants.has(member) || pendingGrant(this.pool, member) !== undefined;
    return this.pool.members
      .filter((member) => member !== borrower && !this.borrowers.has(member))
      .map((member) => ({ member, slack: this.slack(member, resource), isBusy: isBusy(member) }))
      .filter(({ slack }) => slack > 0n)
      .sort((a, b) => Number(a.isBusy) - Number(b.isBusy) || Number(b.slack - a.slack));
  }

  private held(member: M, resource: string): bigint {
    return this.plan.get(member)?.get(resource) ?? heldBy(this.pool, member, resource);
  }

  private slack(member: M, resource: string): bigint {
    return this.held(member, resource) - amountOf(member.used, resource);
  }
}
