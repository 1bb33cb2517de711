import { LRUCache } from 'lru-cache';

/** A token bucket for each key. The least recently used keys are forgotten, and start again with a full bucket. */
export class TokenBuckets {
  private readonly buckets = new LRUCache<string, { tokens: number; countedAt: number }>({ max: 1000 });

  constructor(private readonly rate: { burst: number; perSecond: number }) {}

  /** Takes a token, if there is one. */
  take(key = ''): boolean {
    const { burst, perSecond } = this.rate;
    const now = performance.now();
    const last = this.buckets.get(key);
    const tokens = last ? Math.min(burst, last.tokens + ((now - last.countedAt) / 1000) * perSecond) : burst;
    if (tokens >= 1) this.buckets.set(key, { tokens: tokens - 1, countedAt: now });
    return tokens >= 1;
  }
}
