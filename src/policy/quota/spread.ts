import { amountOf, sum } from './amounts.ts';
import { ceilingOf, freeOf, heldBy, type Member, type Plan, planSlice, type Pool } from './pool.ts';
import { unitOf } from './quantity.ts';

/** How many namespaces give to one that runs short, or share one namespace's worth of what is free. It bounds the writes. */
const PARTNERS = 4;

interface Position<M> {
  member: M;
  used: bigint;
  slack: bigint;
}

/**
 * Spreads what is not used over the members, so that each can go on while nobody lends. Afterwards nothing is free,
 * and each has at least half of an even share. The plan is empty if that is so already.
 */
export function planSpread<M extends Member>(pool: Pool<M>): Plan<M> {
  const plan: Plan<M> = new Map();
  for (const resource of pool.total.keys()) {
    for (const [member, amount] of slicesOf(pool, resource)) {
      const isUnchanged = [member.slice, ceilingOf(pool, member)].every((now) => amountOf(now, resource) === amount);
      if (!isUnchanged) planSlice(plan, member, resource, amount);
    }
  }
  return plan;
}

function slicesOf<M extends Member>(pool: Pool<M>, resource: string): Map<M, bigint> {
  const positions = pool.members.map((member): Position<M> => {
    const used = amountOf(member.used, resource);
    return { member, used, slack: heldBy(pool, member, resource) - used };
  });
  positions.sort((a, b) => Number(b.slack - a.slack) || a.member.namespace.localeCompare(b.member.namespace));
  const free = freeOf(pool, resource);
  const room = free + sum(positions.map(({ slack }) => slack));
  // While more is used than there is, a slice would let a namespace replace what it deletes.
  if (room < 0n) return new Map(pool.members.map((member) => [member, 0n]));

  const slices = new Map(positions.map(({ member, used, slack }) => [member, used + slack]));
  const sharers = free < 0n ? positions : sharersOf(positions, free, room);
  const shares = divide(free + sum(sharers.map(({ slack }) => slack)), sharers.length, unitOf(resource));
  sharers.forEach(({ member, used }, index) => slices.set(member, used + (shares[index] ?? 0n)));
  return slices;
}

/** Of `positions`, with the most slack first: those that run short, those that give to them, and those that get `free`. */
function sharersOf<M>(positions: Position<M>[], free: bigint, room: bigint): Position<M>[] {
  const count = BigInt(positions.length);
  const short = positions.filter(({ slack }) => 2n * slack * count < room).length;
  const freeShares = free > 0n ? Number((free * count + room - 1n) / room) : 0;
  const takers = Math.max(short, PARTNERS * freeShares);
  return positions.filter((_, index) => index < PARTNERS * short || index >= positions.length - takers);
}

/** Even parts in whole units. The first ones get what is left over, so that dividing again moves nothing. */
function divide(amount: bigint, parts: number, unit: bigint): bigint[] {
  const [units, count] = [amount / unit, BigInt(parts)];
  return Array.from({ length: parts }, (_, index) => {
    const share = units / count + (BigInt(index) < units % count ? 1n : 0n);
    return share * unit + (index === 0 ? amount % unit : 0n);
  });
}
