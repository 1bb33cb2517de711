import type { GroupRecord } from '../policy/fsgroup/situation.ts';

/** A Pod that is not stored by now was probably rejected, and should hold up no other. */
const TURN_MS = 1000;
/** The longest that the API server lets a webhook take: no request that is still open began before. */
const REMEMBER_MS = 30_000;

interface Turn {
  group: number;
  endedAt: number;
  ended: Promise<void>;
  end(): void;
}

/**
 * Gives Pods that arrive together for one claim one group. A Pod that would pick another group waits until the first
 * is recorded, and is then decided afresh. It never takes the first one's group on trust: that review may be made up.
 */
export class Turns {
  private readonly byClaim = new Map<string | undefined, Turn>();

  /** What to wait for, if another group was promised for one of these claims and facts read at `readAt` may lack it. */
  rivalOf(records: readonly GroupRecord[], readAt: number): Promise<void> | undefined {
    for (const { claim, group } of records) {
      const turn = this.byClaim.get(claim.uid);
      if (turn && turn.group !== group && turn.endedAt > readAt) return turn.ended;
    }
    return undefined;
  }

  take({ claim: { uid }, group }: GroupRecord): void {
    if (this.byClaim.get(uid)?.endedAt === Infinity) return;
    const turn = { group, endedAt: Infinity } as Turn;
    turn.ended = new Promise((resolve) => {
      turn.end = () => {
        turn.endedAt = Math.min(turn.endedAt, performance.now());
        resolve();
      };
    });
    this.byClaim.set(uid, turn);
    setTimeout(() => {
      turn.end();
    }, TURN_MS).unref();
    setTimeout(() => this.byClaim.get(uid) === turn && this.byClaim.delete(uid), REMEMBER_MS).unref();
  }

  end({ claim }: GroupRecord): void {
    this.byClaim.get(claim.uid)?.end();
  }
}
