import { LRUCache } from 'lru-cache';
import { UnavailableError } from '../../common/errors.ts';
import { forAll } from '../../common/for-all.ts';
import { ApiError } from '../../kube/client.ts';
import { type Amounts, largest, NOTHING } from '../../policy/quota/amounts.ts';
import { type Application, planLoans, type Shortage } from '../../policy/quota/loans.ts';
import type { PoolId } from '../../policy/quota/markers.ts';
import type { QuotaCache } from './cache.ts';
import { ledgerName, type Quota } from './objects.ts';
import { PoolClient } from './pool-client.ts';

/**
 * The quota plugin tries a write four times, and holds one of its five workers meanwhile. So once the API server has
 * been silent for as long as one try may wait, the other tries do not wait.
 */
const STALLED_MS = 750;
const ROUND_TIMEOUT_MS = 5000;
const MAX_ROUNDS = 20;
/** A refusal rests on a live list that is at most this old. A full Paas that keeps asking costs no more than that. */
const REFRESH_MS = 1000;

/** A write of `status.used` that passes the slice. It may be made up, so it says only what is wanted. */
export interface LoanRequest {
  pool: PoolId;
  namespace: string;
  uid: string;
  revision: bigint;
  wanted: Amounts;
}

/** `outdated` means that the write will fail whatever its slice, and the plugin tries again. */
export type Verdict = { slice: Amounts } | { shortage: Shortage } | 'outdated';

interface Waiting extends LoanRequest {
  rounds: number;
  resolve(verdict: Verdict): void;
  reject(error: unknown): void;
}

/** The requests that wait for one pool. */
interface Queue {
  waiting: Set<Waiting>;
  /** When the API server last answered, on the clock of `performance.now()`. */
  answeredAt: number;
}

/** Widens slices on demand. Those who wait for one pool are served together, with one write to its ledger. */
export class Lender {
  private readonly queues = new Map<string, Queue>();
  private readonly refreshed = new LRUCache<string, true>({ max: 1000, ttl: REFRESH_MS });

  constructor(private readonly cache: QuotaCache) {}

  /** The caller stores the slice, in the write that it asked for. */
  borrow(request: LoanRequest): Promise<Verdict> {
    const key = ledgerName(request.pool);
    const running = this.queues.get(key);
    const queue = running ?? { waiting: new Set(), answeredAt: performance.now() };
    return new Promise((resolve, reject) => {
      if (performance.now() - queue.answeredAt > STALLED_MS) throw new UnavailableError('the API server is slow');
      queue.waiting.add({ ...request, rounds: 0, resolve, reject });
      if (!running) void this.serve(request.pool, queue);
    });
  }

  private async serve(id: PoolId, queue: Queue): Promise<void> {
    const key = ledgerName(id);
    const onAnswer = (): void => void (queue.answeredAt = performance.now());
    this.queues.set(key, queue);
    try {
      while (queue.waiting.size > 0) {
        const client = new PoolClient(this.cache, id, { signal: AbortSignal.timeout(ROUND_TIMEOUT_MS), onAnswer });
        const batch = [...queue.waiting];
        const verdicts = await this.round(client, batch);
        for (const request of batch) settle(queue, request, verdicts.get(request));
      }
    } catch (cause) {
      const error = cause instanceof ApiError ? new UnavailableError('cannot move slack', { cause }) : cause;
      for (const request of queue.waiting) request.reject(error);
    }
    this.queues.delete(key);
  }

  /** Requests that get no verdict go into the next round. */
  private async round(client: PoolClient, batch: Waiting[]): Promise<Map<Waiting, Verdict>> {
    const { cache, id } = client;
    await this.catchUp(client, batch);
    const pool = cache.pool(id);
    if (!pool) throw new UnavailableError('the pool has no ledger yet');

    const verdicts = new Map<Waiting, Verdict>();
    const requests = new Map<Application<Quota>, Waiting>();
    for (const request of batch) {
      const member = pool.members.find(({ uid }) => uid === request.uid);
      if (member?.revision === request.revision) requests.set({ member, wanted: request.wanted }, request);
      else verdicts.set(request, 'outdated');
    }
    const { plan, accepted, refused } = planLoans(pool, [...requests.keys()]);
    const isDoubtful = refused.size > 0 || (requests.size > 0 && accepted.size === 0);
    if (isDoubtful && (await this.refresh(client))) return verdicts;

    const raises = new Map([...accepted].map(({ member }) => [member, plan.get(member) ?? NOTHING]));
    const isGranted = (await client.shrink(pool, plan)) && (await client.grant(raises));
    for (const [application, request] of requests) {
      const shortage = refused.get(application);
      const { member } = application;
      if (shortage) verdicts.set(request, { shortage });
      else if (isGranted && accepted.has(application)) {
        verdicts.set(request, { slice: largest(member.slice, raises.get(member) ?? NOTHING) });
      }
    }
    return verdicts;
  }

  /** Reads what the cache is known to lack. That is usually nothing. */
  private async catchUp(client: PoolClient, batch: Waiting[]): Promise<void> {
    const { cache, id } = client;
    if (!cache.ledger(id)) await this.refresh(client);
    const behind = batch.filter(
      ({ namespace, revision }) => (cache.quota(id.paas, namespace)?.revision ?? 0n) < revision,
    );
    await forAll(behind, ({ namespace }) => client.readQuota(namespace));
    await client.dropOrphans();
  }

  /** False if that was done a moment ago. */
  private async refresh(client: PoolClient): Promise<boolean> {
    const key = ledgerName(client.id);
    if (this.refreshed.has(key)) return false;
    await client.refresh();
    this.refreshed.set(key, true);
    return true;
  }
}

function settle(queue: Queue, request: Waiting, verdict: Verdict | undefined): void {
  if (!verdict && ++request.rounds < MAX_ROUNDS) return;
  queue.waiting.delete(request);
  if (verdict) request.resolve(verdict);
  else request.reject(new UnavailableError(`found no slack to lend in ${MAX_ROUNDS} rounds`));
}
