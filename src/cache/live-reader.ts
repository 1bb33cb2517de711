import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, ApiError, hasStatus } from '../kube/client.ts';
import { backoffMs } from '../kube/backoff.ts';
import { type Asker, FairQueue } from '../kube/fair-queue.ts';
import { countOf, list } from '../kube/resource.ts';
import type { Named, Store } from '../kube/store.ts';
import { UnavailableError } from '../common/errors.ts';
import { groupBy } from '../common/group-by.ts';
import type { Cache } from './cache.ts';
import { type KindName, KINDS, newStore, POD_KINDS } from './kinds.ts';
import { keyOfQuery, LiveFacts, type Query } from './live-facts.ts';

/** Past this many look-ups of one kind, one list is cheaper. That bounds the calls for any one request. */
const MAX_LOOKUPS = 32;
const MAX_ATTEMPTS = 3;
/** How long a healthy watch may take to bring a change. */
const CATCH_UP_MS = [0, 20, 100];

export type { Asker };

/** Runs a policy on facts that are read from the API server for the occasion. */
export class LiveReader {
  /** Told of each call, for metrics. */
  onRead: ((plural: string, succeeded: boolean) => void) | undefined;
  private readonly queue = new FairQueue();

  constructor(
    private readonly client: Client,
    private readonly cache: Cache,
  ) {}

  /**
   * Calls `decide` until all that it asks has been read. Throws UnavailableError if that cannot be done.
   * The `trusted` kinds come from the cache. So do Pods while they are watched: no selector finds a claim's Pods, and
   * a namespace may have thousands.
   */
  async confirm<Result>(
    asker: Asker,
    decide: (facts: LiveFacts) => Result,
    trusted: readonly KindName[] = [],
  ): Promise<Result> {
    const watched = this.cache.isCurrent(POD_KINDS) ? POD_KINDS : [];
    const facts = new LiveFacts(this.cache.inventory, [...trusted, ...watched]);
    for (;;) {
      const attempt = attemptOn(facts, decide);
      if ('result' in attempt) return attempt.result;
      await Promise.all(attempt.queries.map(async (query) => facts.learn(query, await this.ask(query, asker))));
    }
  }

  /**
   * Runs a call in its tenant's turn, and again if the API server fails it, so it must be safe to repeat.
   * Throws UnavailableError, which says "cannot `action`". Calls with one `key` share a result: see FairQueue.
   */
  async call<Result>(
    asker: Asker,
    action: string,
    call: (signal: AbortSignal) => Promise<Result>,
    key?: string,
  ): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.queue.run(asker, call, key);
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        // The first retry is at once: the server may just have closed a connection that was kept alive.
        const pauseMs = attempt === 1 && error.status === 0 ? 0 : backoffMs(attempt, error);
        if (attempt === MAX_ATTEMPTS || hasStatus(error, 400, 403) || performance.now() + pauseMs >= asker.deadline) {
          throw new UnavailableError(`cannot ${action}`, { cause: error });
        }
        await sleep(pauseMs);
      }
    }
  }

  /** Resolves when the cache has every change to this kind from before the call. */
  async catchUp(asker: Asker, kind: KindName): Promise<void> {
    const call = async (signal: AbortSignal): Promise<void> => this.cache.informers.get(kind)?.catchUp(signal);
    await this.call(asker, `watch ${KINDS[kind].plural}`, call, `watch/${kind}`);
  }

  private ask(query: Query, asker: Asker): Promise<Store<Named>> {
    const { plural } = KINDS[query.kind];
    const read = async (signal: AbortSignal): Promise<Store<Named>> => {
      const answer = this.fetch(query, signal);
      this.onRead?.(plural, await answer.then(Boolean, () => false));
      return answer;
    };
    return this.call(asker, `read ${plural} from the API server`, read, keyOfQuery(query));
  }

  private async fetch(query: Query, signal: AbortSignal): Promise<Store<Named>> {
    if (query.kind === 'volumes' && query.name === undefined && (await this.hasAllVolumes(signal)))
      return this.cache.inventory.storeOf('volumes');
    const kind = KINDS[query.kind];
    const served = this.cache.versionOf(query.kind);
    const versions = served ? [served, ...kind.versions.filter((version) => version !== served)] : kind.versions;
    const store = newStore(query.kind);
    await list(this.client, { ...kind, versions }, { ...query, signal }, (objects) => {
      for (const object of objects) store.set(kind.read(object as never));
    });
    return store;
  }

  /** No selector finds the volumes that a claim could bind. Their number shows, far cheaper, that none is missing. */
  private async hasAllVolumes(signal: AbortSignal): Promise<boolean> {
    for (const pauseMs of CATCH_UP_MS) {
      if (pauseMs > 0) await sleep(pauseMs);
      if (!this.cache.isCurrent(['volumes'])) return false;
      const count = (await countOf(this.client, KINDS.volumes, signal)) ?? Infinity;
      // While volumes are being provisioned, the watch is often ahead of the count.
      if (this.cache.inventory.stores.volumes.size >= count) return true;
    }
    return false;
  }
}

/** Drops a result that is not confirmed, so that thousands of waiting requests do not each keep one in memory. */
function attemptOn<Result>(
  facts: LiveFacts,
  decide: (facts: LiveFacts) => Result,
): { result: Result } | { queries: Query[] } {
  const result = decide(facts);
  const queries = widen(facts.takeWanted());
  return queries.length === 0 ? { result } : { queries };
}

function widen(queries: Query[]): Query[] {
  return [...groupBy(queries, ({ kind }) => kind)].flatMap(([kind, ofKind]) => {
    if (ofKind.length <= MAX_LOOKUPS) return ofKind;
    const [namespace, ...others] = new Set(ofKind.map((query) => query.namespace));
    return others.length === 0 ? { kind, namespace } : { kind };
  });
}
