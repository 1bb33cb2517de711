export interface Rate {
  burst: number;
  perSecond: number;
}

export class TokenBucket {
  private tokens: number;
  private countedAt = performance.now();

  constructor(private readonly rate: Rate) {
    this.tokens = rate.burst;
  }

  get isEmpty(): boolean {
    return this.refill() < 1;
  }

  /** A full bucket is as good as a new one, so its owner may forget it. */
  get isFull(): boolean {
    return this.refill() >= this.rate.burst;
  }

  /** May run into debt, which later refills pay off. */
  take(tokens = 1): void {
    this.tokens = this.refill() - tokens;
  }

  private refill(): number {
    const now = performance.now();
    this.tokens = Math.min(this.rate.burst, this.tokens + ((now - this.countedAt) / 1000) * this.rate.perSecond);
    this.countedAt = now;
    return this.tokens;
  }
}
