import { LRUCache } from 'lru-cache';
import type { Asker } from '../cache/live-reader.ts';
import { UnavailableError } from '../common/errors.ts';
import type { Finding } from '../policy/finding.ts';
import {
  compact,
  type Conflict,
  conflictsIn,
  formatLedger,
  KEPT_MS,
  keysToWrite,
  type Ledger,
  mergeLedger,
  violationOf,
} from '../policy/tenancy/ledger.ts';
import { prefixesOf } from '../policy/tenancy/naming.ts';
import type { NewClaim } from '../policy/tenancy/new-claims.ts';
import { wasStored } from './paas-facts.ts';
import type { Services } from './services.ts';

/** Entries in all the ledgers that are kept in memory. */
const MAX_KNOWN = 100_000;

interface Request {
  lease: string;
  claims: readonly NewClaim[];
  isDryRun: boolean;
}

/**
 * Reserves namespace names, so that of two rivals in flight exactly one passes. Rivals' names begin with the same word,
 * and each such word has one Lease with a ledger. A request therefore gets all of its names or none, and requests that
 * wait together share one read and one write.
 */
export class NameReservations {
  private readonly waiting = new Set<Request>();
  /** The ledgers as last seen. Where no Lease can be stored, they are the only copy. */
  private readonly known = new LRUCache<string, Ledger>({
    ttl: KEPT_MS,
    maxSize: MAX_KNOWN,
    sizeCalculation: (ledger) => ledger.size + 1,
  });

  constructor(private readonly services: Pick<Services, 'cache' | 'live' | 'reservations'>) {}

  /** Reserves one Paas's claims. Resolves to a violation for each that a rival has. A dry run only looks. */
  async reserve(claims: readonly NewClaim[], isDryRun: boolean, asker: Asker): Promise<Finding[]> {
    const conflicts = await this.enter(claims, isDryRun, asker);
    const reserved = conflicts.filter(({ state }) => state === 'reserved');
    if (conflicts.length === 0 || reserved.length > 0) return reserved.map(violationOf);
    const { cache, live } = this.services;
    const stored = await live.confirm(asker, (facts) => conflicts.filter((one) => wasStored(one, facts, cache)));
    if (stored.length > 0 || conflicts.every(({ state }) => state === 'expired')) return stored.map(violationOf);
    throw new UnavailableError('another Paas is claiming very many names that begin like this one');
  }

  /** Writes the claims into their ledger, unless it is a dry run or a conflict has not expired. */
  private async enter(claims: readonly NewClaim[], isDryRun: boolean, asker: Asker): Promise<Conflict[]> {
    const lease = `namespaces-${prefixesOf(claims[0]?.namespace ?? '')[0] ?? ''}`;
    const known = this.known.get(lease);
    const now = Date.now();
    if (known && keysToWrite(known, claims, now).length === 0) return conflictsIn(known, claims, now);

    const request = { lease, claims, isDryRun };
    this.waiting.add(request);
    try {
      const commit = (signal: AbortSignal): Promise<Map<Request, Conflict[]>> => this.commit(lease, signal);
      const answers = await this.services.live.call(asker, 'reserve the name', commit, lease);
      return answers.get(request) ?? [];
    } finally {
      this.waiting.delete(request);
    }
  }

  /** Answers every request that waits for this Lease. */
  private async commit(lease: string, signal: AbortSignal): Promise<Map<Request, Conflict[]>> {
    const requests = [...this.waiting].filter((request) => request.lease === lease);
    const answers = new Map<Request, Conflict[]>();
    let ledger: Ledger = new Map();
    const edit = (stored: string): string | undefined => {
      const now = Date.now();
      ledger = mergeLedger(stored, this.known.get(lease) ?? new Map<string, number>());
      let hasChanged = false;
      for (const request of requests) {
        const conflicts = conflictsIn(ledger, request.claims, now);
        answers.set(request, conflicts);
        if (request.isDryRun || conflicts.some(({ state }) => state !== 'expired')) continue;
        for (const key of keysToWrite(ledger, request.claims, now)) {
          ledger.set(key, now);
          hasChanged = true;
        }
      }
      compact(ledger, now);
      return hasChanged ? formatLedger(ledger) : undefined;
    };
    await this.services.reservations.edit(lease, KEPT_MS / 1000, edit, signal);
    this.known.set(lease, ledger);
    return answers;
  }
}
