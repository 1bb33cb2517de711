import { LRUCache } from 'lru-cache';
import type { Asker } from '../cache/live-reader.ts';
import { formatLedger, KEPT_MS, type Ledger, mergeLedger } from '../policy/tenancy/ledger.ts';
import type { Services } from './services.ts';

/** Entries in all the ledgers that are kept in memory. */
const MAX_KNOWN = 100_000;

/** What a request learns from a ledger, and the keys that it writes there. It runs again after a conflict. */
type Visit<Answer> = (ledger: Ledger, now: number) => { answer: Answer; keys: string[] };

interface Request<Answer> {
  lease: string;
  visit: Visit<Answer>;
}

/** Ledgers that replicas share, each in a Lease. Requests that wait together share one read and one write. */
export class Ledgers<Entry> {
  /** The ledgers as last seen. Where no Lease can be stored, they are the only copy. */
  readonly known = new LRUCache<string, Ledger>({
    ttl: KEPT_MS,
    maxSize: MAX_KNOWN,
    sizeCalculation: (ledger) => ledger.size + 1,
  });
  private readonly waiting = new Set<Request<Entry[]>>();

  constructor(
    private readonly services: Pick<Services, 'live' | 'reservations'>,
    private readonly compact: (ledger: Ledger, now: number) => void,
  ) {}

  /** Each visit sees the keys of all that came before it, on any replica. */
  async enter(lease: string, asker: Asker, visit: Visit<Entry[]>): Promise<Entry[]> {
    const request = { lease, visit };
    this.waiting.add(request);
    try {
      const answers = await this.services.live.call(
        asker,
        'reserve the name',
        (signal) => this.commit(lease, signal),
        lease,
      );
      return answers.get(request) ?? [];
    } finally {
      this.waiting.delete(request);
    }
  }

  /** Answers every request that waits for this Lease. */
  private async commit(lease: string, signal: AbortSignal): Promise<Map<object, Entry[]>> {
    const requests = [...this.waiting].filter((request) => request.lease === lease);
    const answers = new Map<object, Entry[]>();
    let ledger: Ledger = new Map();
    const edit = (stored: string): string | undefined => {
      const now = Date.now();
      ledger = mergeLedger(stored, this.known.get(lease) ?? new Map<string, number>());
      let hasChanged = false;
      for (const request of requests) {
        const { answer, keys } = request.visit(ledger, now);
        answers.set(request, answer);
        for (const key of keys) ledger.set(key, now);
        hasChanged ||= keys.length > 0;
      }
      this.compact(ledger, now);
      return hasChanged ? formatLedger(ledger) : undefined;
    };
    await this.services.reservations.edit(lease, KEPT_MS / 1000, edit, signal);
    this.known.set(lease, ledger);
    return answers;
  }
}
