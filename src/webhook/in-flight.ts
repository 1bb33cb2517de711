import { deferred } from '../common/timing.ts';

const MIB = 2 ** 20;
/** Nearly every review is smaller, and is read at once. */
const SMALL_BODY_BYTES = 64 * 1024;
/** From this size on, the limit on JSON values bounds a parsed body, at some 50 MiB. */
const HEAVIEST_BYTES = 2 * MIB;
const LARGE_BODIES_BYTES = 2 * HEAVIEST_BYTES;
/** Parsed, a body takes up to 21 times its size. One tenant gets half, which is over a thousand ordinary reviews. */
const WAITING_REVIEWS_BYTES = 6 * MIB;

export interface Seat {
  granted: Promise<void>;
  /** Frees the seat, or leaves the queue for it. */
  release(): void;
}

/**
 * Bounds the memory of requests in flight. A small body that the cache answers is gone at once, so only two kinds count:
 * large bodies, whose tenant is unknown until they are read, and reviews that wait for the API server.
 */
export class InFlightLimiter {
  private readonly unread = new Set<{ weight: number; grant(): void }>();
  private roomForLarge = LARGE_BODIES_BYTES;
  private readonly waitingBytes = new Map<string, number>();
  private roomForWaiting = WAITING_REVIEWS_BYTES;

  /** A large body stays unread until its seat is granted. A small one needs no seat. */
  seatFor(bytes: number): Seat | undefined {
    if (bytes <= SMALL_BODY_BYTES) return undefined;
    const { promise: granted, resolve: grant } = deferred();
    const body = { weight: Math.min(bytes, HEAVIEST_BYTES), grant };
    this.unread.add(body);
    this.grantWhatFits();
    const release = (): void => {
      if (!this.unread.delete(body)) this.roomForLarge += body.weight;
      this.grantWhatFits();
    };
    return { granted, release };
  }

  /** A tenant may hold no more than it leaves free. So a flood stops at its share, and others still find room. */
  mayWait(tenant: string, bytes: number): boolean {
    const weight = waitingWeight(bytes);
    return (this.waitingBytes.get(tenant) ?? 0) + weight <= this.roomForWaiting - weight;
  }

  /** Counts a review against its tenant's share until `answer` settles. */
  holdUntil(answer: Promise<unknown>, tenant: string, bytes: number): void {
    const release = (): void => this.charge(tenant, -waitingWeight(bytes));
    this.charge(tenant, waitingWeight(bytes));
    answer.then(release, release);
  }

  private grantWhatFits(): void {
    for (const body of this.unread) {
      if (body.weight > this.roomForLarge) continue;
      this.roomForLarge -= body.weight;
      this.unread.delete(body);
      body.grant();
    }
  }

  private charge(tenant: string, bytes: number): void {
    this.roomForWaiting -= bytes;
    const held = (this.waitingBytes.get(tenant) ?? 0) + bytes;
    if (held > 0) this.waitingBytes.set(tenant, held);
    else this.waitingBytes.delete(tenant);
  }
}

/** The rest of a large body is counted already, by its seat. */
function waitingWeight(bytes: number): number {
  return Math.min(bytes, SMALL_BODY_BYTES);
}
