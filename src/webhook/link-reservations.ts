import type { Asker } from '../cache/live-reader.ts';
import { UnavailableError } from '../common/errors.ts';
import { isDnsLabel } from '../common/names.ts';
import { keyOf } from '../kube/store.ts';
import type { Finding } from '../policy/finding.ts';
import { closesLoop, dropExpired, type Link, linksIn, loopViolation } from '../policy/tenancy/links.ts';
import type { PaasNsRef } from '../policy/tenancy/model.ts';
import { Ledgers } from './ledgers.ts';
import type { Services } from './services.ts';

/** An entry takes 142 bytes at most, and an object's annotations may take 256 KiB. */
const MAX_LINKS = 1800;

/** Keeps concurrent PaasNS objects of one Paas from closing a loop: the last to enter the ledger sees all the others. */
export class LinkReservations {
  private readonly ledgers: Ledgers<PaasNsRef>;

  constructor(private readonly services: Pick<Services, 'live' | 'reservations'>) {
    this.ledgers = new Ledgers(services, dropExpired);
  }

  /** Resolves to a violation if the link closes a loop. A dry run only looks. */
  async reserve(link: Link, isDryRun: boolean, asker: Asker): Promise<Finding[]> {
    // Such a name gets no namespace, and would not fit in an entry.
    if (!isDnsLabel(link.name)) return [];
    // It looks before it writes. Otherwise two requests that are denied and retried would keep each other out for ever.
    for (const writes of isDryRun ? [false] : [false, true]) {
      const inFlight = await this.ledgers.enter(`links-${link.paas}`, asker, (ledger, now) => {
        dropExpired(ledger, now);
        return { answer: linksIn(ledger), keys: writes && ledger.size < MAX_LINKS ? [keyOf(link)] : [] };
      });
      if (inFlight.length >= MAX_LINKS) throw new UnavailableError('this Paas is moving very many namespaces');
      const isLoop = await this.services.live.confirm(asker, (facts) => closesLoop(link, inFlight, facts));
      if (isLoop) return [loopViolation(link)];
    }
    return [];
  }
}
