import type { V1Lease } from '@kubernetes/client-node';
import type { Logger } from 'pino';
import { messageOf } from '../common/errors.ts';
import { pause } from '../common/timing.ts';
import { type Client, hasStatus, ignoreStatus } from './client.ts';
import { LEASES, microTimeNow } from './lease.ts';
import { listAll, pathOf } from './resource.ts';

const LABEL = 'paasgate.io/reservation';
const LEDGER = 'paasgate.io/ledger';
const RESERVATIONS = { ...LEASES, selectors: { labelSelector: LABEL }, read: (lease: V1Lease) => lease };
/** Also how long an expired reservation is kept: longer than a watch can be silent unnoticed. */
const SWEEP_MS = 30_000;

export interface Reservation {
  /** A valid object name. */
  name: string;
  holder: string;
  seconds: number;
  /** Another holder's, which has expired and has come to nothing. */
  replaces?: Holding;
}

export interface Holding {
  holder: string;
  /** In milliseconds since 1970. */
  expiresAt: number;
}

/**
 * Short reservations that expire by themselves. They settle which of two requests that are in flight comes first:
 * within this process by a map, and between replicas by a Lease. Where no Lease may be stored, the map alone counts.
 */
export class Reservations {
  private readonly held = new Map<string, { holding: Promise<Holding>; takenAt: number }>();

  constructor(
    private readonly client: Client,
    private readonly namespace: string,
    private readonly log: Logger,
  ) {}

  /** Takes the reservation or renews it, unless another holder has it, expired or not. Resolves to who holds it then. */
  take(wanted: Reservation, signal?: AbortSignal): Promise<Holding> {
    const before = this.held.get(wanted.name)?.holding.catch(() => undefined);
    const holding = Promise.resolve(before).then((known) => {
      if (!known) return this.store(wanted, signal);
      const leftMs = known.expiresAt - Date.now();
      // A holder's burst of requests shares one write.
      if (leftMs > (known.holder === wanted.holder ? wanted.seconds * 750 : 0)) return known;
      return this.store(wanted, signal, known);
    });
    this.held.set(wanted.name, { holding, takenAt: performance.now() });
    return holding;
  }

  /**
   * Changes a text that replicas share in a Lease, which is kept for `seconds`. `change` returns undefined to leave the
   * text as it is, and runs again if another replica wrote first. Where no Lease may be stored, the text is empty.
   */
  async edit(
    name: string,
    seconds: number,
    change: (text: string) => string | undefined,
    signal?: AbortSignal,
  ): Promise<void> {
    for (;;) {
      const stored = await this.find(name, signal);
      const text = change(stored?.metadata?.annotations?.[LEDGER] ?? '');
      if (text === undefined) return;
      if (await this.write({ name, holder: 'paasgate', seconds }, stored, signal, { [LEDGER]: text })) return;
    }
  }

  /** Deletes the Leases that have expired, whoever made them, until `signal` aborts. */
  async sweep(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await pause(SWEEP_MS, signal);
      for (const [name, { takenAt }] of this.held) if (takenAt + SWEEP_MS < performance.now()) this.held.delete(name);
      await this.deleteExpired().catch((error: unknown) => {
        this.log.debug({ cause: messageOf(error) }, 'cannot delete expired reservations');
      });
    }
  }

  /** `known` stands in for the Lease where none may be stored. */
  private async store(wanted: Reservation, signal?: AbortSignal, known?: Holding): Promise<Holding> {
    const { name, holder, seconds, replaces } = wanted;
    let stored = known && (await this.find(name, signal));
    for (; ; stored = await this.find(name, signal)) {
      const now = Date.now();
      const theirs = stored ? holdingOf(stored) : known;
      if (theirs && theirs.holder !== holder && theirs.expiresAt > (replaces?.expiresAt ?? 0)) return theirs;
      if (await this.write(wanted, stored, signal)) return { holder, expiresAt: now + 1000 * seconds };
    }
  }

  private find(name: string, signal?: AbortSignal): Promise<V1Lease | undefined> {
    const path = pathOf(LEASES, 'v1', { namespace: this.namespace, name });
    return this.client.call<V1Lease>(path, { signal }).catch(ignoreStatus(403, 404));
  }

  /** Creates the Lease, or replaces `stored`. False if someone else wrote first. */
  private async write(
    { name, holder, seconds }: Reservation,
    stored: V1Lease | undefined,
    signal?: AbortSignal,
    annotations?: Record<string, string>,
  ): Promise<boolean> {
    const { client, namespace } = this;
    const body = {
      metadata: { name, labels: { [LABEL]: '' }, annotations, resourceVersion: stored?.metadata?.resourceVersion },
      spec: { holderIdentity: holder, leaseDurationSeconds: seconds, renewTime: microTimeNow() },
    };
    try {
      if (stored) await client.call(pathOf(LEASES, 'v1', { namespace, name }), { method: 'PUT', body, signal });
      else await client.call(pathOf(LEASES, 'v1', { namespace }), { method: 'POST', body, signal });
    } catch (error) {
      if (hasStatus(error, 409)) return false;
      if (!hasStatus(error, 403, 404)) throw error;
      this.log.warn({ cause: messageOf(error) }, 'cannot store a reservation, so other replicas do not see it');
    }
    return true;
  }

  private async deleteExpired(): Promise<void> {
    const { client, namespace } = this;
    const leases = await listAll(client, RESERVATIONS, { namespace });
    for (const { metadata } of leases.filter((lease) => holdingOf(lease).expiresAt + SWEEP_MS < Date.now())) {
      const { name, resourceVersion } = metadata ?? {};
      // The precondition spares a Lease that was taken again meanwhile.
      const call = { method: 'DELETE', body: { preconditions: { resourceVersion } } } as const;
      await client.call(pathOf(LEASES, 'v1', { namespace, name }), call).catch(ignoreStatus(404, 409));
    }
  }
}

function holdingOf({ spec = {} }: V1Lease): Holding {
  const { holderIdentity = '', renewTime = 0, leaseDurationSeconds = 0 } = spec;
  return { holder: holderIdentity, expiresAt: new Date(renewTime).getTime() + 1000 * leaseDurationSeconds };
}
