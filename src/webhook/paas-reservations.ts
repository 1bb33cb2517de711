import type { Asker } from '../cache/live-reader.ts';
import { UnavailableError } from '../common/errors.ts';
import type { Finding } from '../policy/finding.ts';
import { compact, type Conflict, conflictsIn, keysToWrite, violationOf } from '../policy/tenancy/ledger.ts';
import { prefixesOf } from '../policy/tenancy/naming.ts';
import type { NewClaim } from '../policy/tenancy/new-claims.ts';
import { Ledgers } from './ledgers.ts';
import { wasStored } from './paas-facts.ts';
import type { Services } from './services.ts';

/**
 * Reserves namespace names, so that of two rivals in flight exactly one passes. Rivals' names begin with the same word,
 * and each such word has one Lease with a ledger. A request therefore gets all of its names or none.
 */
export class NameReservations {
  private readonly ledgers: Ledgers<Conflict>;

  constructor(private readonly services: Pick<Services, 'cache' | 'live' | 'reservations'>) {
    this.ledgers = new Ledgers(services, compact);
  }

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
    const known = this.ledgers.known.get(lease);
    const now = Date.now();
    if (known && keysToWrite(known, claims, now).length === 0) return conflictsIn(known, claims, now);

    return this.ledgers.enter(lease, asker, (ledger, time) => {
      const conflicts = conflictsIn(ledger, claims, time);
      const writes = !isDryRun && conflicts.every(({ state }) => state === 'expired');
      return { answer: conflicts, keys: writes ? keysToWrite(ledger, claims, time) : [] };
    });
  }
}
