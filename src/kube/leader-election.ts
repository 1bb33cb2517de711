import type { V1Lease, V1LeaseSpec } from '@kubernetes/client-node';
import type { Logger } from 'pino';
import { messageOf } from '../common/errors.ts';
import { msUntil, pause } from '../common/timing.ts';
import { type Client, hasStatus } from './client.ts';
import { LEASES, microTimeNow } from './lease.ts';
import { pathOf } from './resource.ts';

/** As parts of the Lease's duration. They are client-go's: 2 s and 10 s of 15 s. */
const RETRY_PERIOD = 2 / 15;
const RENEW_DEADLINE = 2 / 3;

export interface Candidacy {
  namespace: string;
  name: string;
  identity: string;
  leaseSeconds: number;
}

/**
 * Elects one leader by a Lease, as client-go does. A Lease has expired once this process has seen it unchanged for its
 * duration, so clocks need not agree. A leader that is paused may act late: its writes need preconditions.
 */
export class LeaderElection {
  private lease: V1Lease | undefined;
  /** When the Lease was last seen to change, on the clock of `performance.now()`. */
  private changedAt = 0;

  constructor(
    private readonly client: Client,
    private readonly candidacy: Candidacy,
    private readonly log: Logger,
  ) {}

  /** Calls `lead` for each term, with a signal that aborts at its end. Once `stop` aborts, it hands the Lease over. */
  async run(stop: AbortSignal, lead: (term: AbortSignal) => Promise<void>): Promise<void> {
    const { identity } = this.candidacy;
    let term = new AbortController();
    stop.addEventListener('abort', () => term.abort());
    while (!stop.aborted) {
      term = new AbortController();
      const askedAt = performance.now();
      if ((await this.tryToHold()) && !term.signal.aborted) {
        this.log.info({ identity }, 'leading');
        await Promise.all([lead(term.signal), this.renew(term, askedAt)]);
        this.log.info({ identity }, 'no longer leading');
      }
      await pause(this.ms(RETRY_PERIOD), stop);
    }
    await this.release();
  }

  /** A timer ends the term, so that it ends on time even while a renewal hangs. */
  private async renew(term: AbortController, heldAt: number): Promise<void> {
    const expire = (from: number): NodeJS.Timeout =>
      setTimeout(() => term.abort(), msUntil(from + this.ms(RENEW_DEADLINE)));
    let deadline = expire(heldAt);
    while (this.isHolder) {
      await pause(this.ms(RETRY_PERIOD), term.signal);
      if (term.signal.aborted) break;
      const askedAt = performance.now();
      if (!(await this.tryToHold())) continue;
      clearTimeout(deadline);
      deadline = expire(askedAt);
    }
    clearTimeout(deadline);
    term.abort();
  }

  private async tryToHold(): Promise<boolean> {
    const { identity, leaseSeconds, namespace, name } = this.candidacy;
    const signal = AbortSignal.timeout(Math.ceil(this.ms(RENEW_DEADLINE) / 2));
    try {
      this.observe(await this.client.find<V1Lease>(pathOf(LEASES, 'v1', { namespace, name }), { signal }));
      const { holderIdentity, leaseDurationSeconds = 0, leaseTransitions = -1 } = this.lease?.spec ?? {};
      const hasExpired = performance.now() - this.changedAt > 1000 * leaseDurationSeconds;
      if (holderIdentity && !this.isHolder && !hasExpired) return false;
      const now = microTimeNow();
      const takeover = { holderIdentity: identity, acquireTime: now, leaseTransitions: leaseTransitions + 1 };
      await this.store({ ...(!this.isHolder && takeover), renewTime: now, leaseDurationSeconds: leaseSeconds }, signal);
      return true;
    } catch (error) {
      if (!hasStatus(error, 409)) this.log.warn({ cause: messageOf(error) }, 'cannot take or renew the Lease');
      return false;
    }
  }

  private async release(): Promise<void> {
    if (!this.isHolder) return;
    await this.store({ holderIdentity: '' }, AbortSignal.timeout(Math.ceil(this.ms(RETRY_PERIOD)))).catch(
      (error: unknown) => {
        this.log.warn({ cause: messageOf(error) }, 'cannot hand the Lease over; it will expire');
      },
    );
  }

  /** The resourceVersion that was last read makes this a compare-and-swap. */
  private async store(change: Partial<Record<keyof V1LeaseSpec, unknown>>, signal: AbortSignal): Promise<void> {
    const { namespace, name } = this.candidacy;
    const { lease } = this;
    const path = pathOf(LEASES, 'v1', lease ? { namespace, name } : { namespace });
    const body = { metadata: lease?.metadata ?? { name }, spec: { ...lease?.spec, ...change } };
    this.observe(await this.client.call<V1Lease>(path, { method: lease ? 'PUT' : 'POST', body, signal }));
  }

  private observe(lease: V1Lease | undefined): void {
    if (lease?.metadata?.resourceVersion !== this.lease?.metadata?.resourceVersion) this.changedAt = performance.now();
    this.lease = lease;
  }

  private get isHolder(): boolean {
    return this.lease?.spec?.holderIdentity === this.candidacy.identity;
  }

  private ms(part: number): number {
    return 1000 * this.candidacy.leaseSeconds * part;
  }
}
