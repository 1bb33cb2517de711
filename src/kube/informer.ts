import type { Logger } from 'pino';
import { messageOf } from '../common/errors.ts';
import { pause } from '../common/timing.ts';
import { type Client, ApiError, hasStatus } from './client.ts';
import { backoffMs } from './backoff.ts';
import { latestRevision, list, type Listing, pathOf, type Resource, servedVersion } from './resource.ts';
import type { Named, Store } from './store.ts';
import { watch } from './watch.ts';

/** A resource, with the function that cuts its objects down to what is kept. */
export interface Kind<Item extends Named> extends Resource {
  read(object: never): Item;
  /** For logs and metrics, if the plural alone does not tell it from another kind. */
  title?: string;
}

export interface Timing {
  /** Each watch lasts this long, plus up to a third. A quiet watch shows that it is alive by ending on time. */
  watchSeconds: number;
  graceMs: number;
  /** How often to look for a resource that is not served. */
  absentMs: number;
}

const DEFAULT_TIMING: Timing = { watchSeconds: 15, graceMs: 5000, absentMs: 5000 };
/** A watch that ends sooner than this did not really work, and the next must not follow at once. */
const SHORTEST_WATCH_MS = 900;
/** The first watch after a failure is short, since reviews read live until it ends. A replay takes far less. */
const CATCH_UP_SECONDS = 3;
/** A new watch sends what it has at once. One that then stays quiet for this many turns has nothing more. */
const QUIET_TURNS = 5;
const TURN_MS = 5;
/** Small pages hold up no review for long, and are garbage before the collector would move them to the old generation. */
const PAGE_SIZE = 100;

/** Keeps a store equal to one resource of the cluster, by list and watch, through any failure. */
export class Informer<Item extends Named> {
  /** The first list is in. */
  hasListed = false;
  /** As far as can be told, no change is being missed. */
  isCurrent = false;
  /** When the API server last gave a sign of life, on the clock of `performance.now()`. */
  heardAt = 0;
  /** Undefined while the resource is not served. */
  version: string | undefined;
  lists = 0;
  failures = 0;
  private position: Listing | undefined;
  private readonly listHandlers: (() => void)[] = [];
  /** Ends the watch that is open, so that the next begins at once. */
  private renewal: AbortController | undefined;

  constructor(
    private readonly client: Client,
    readonly kind: Kind<Item>,
    readonly store: Store<Item>,
    private readonly log: Logger,
    private readonly timing = DEFAULT_TIMING,
  ) {}

  get title(): string {
    return this.kind.title ?? this.kind.plural;
  }

  /** `handler` is called after each list. An object that came and went since the last watch has left no trace. */
  onList(handler: () => void): void {
    this.listHandlers.push(handler);
  }

  /**
   * Resolves when the store has every change from before the call. A busy watch shows that by passing the present
   * revision. A quiet one looks like one that a firewall has forgotten, so a new one goes on from its position.
   */
  async catchUp(signal: AbortSignal): Promise<void> {
    const revision = await latestRevision(this.client, this.kind, this.version ?? '', signal);
    const { renewal: earlier } = this;
    for (let quietTurns = 0; !this.isCurrent || Number(this.position?.resourceVersion ?? 0) < revision;) {
      const { heardAt, isCurrent } = this;
      if (isCurrent && this.renewal !== earlier && quietTurns >= QUIET_TURNS) return;
      if (isCurrent && performance.now() - heardAt > QUIET_TURNS * TURN_MS) earlier?.abort();
      await pause(TURN_MS, signal);
      if (signal.aborted) throw new ApiError(0, 'the watch is behind');
      quietTurns = this.heardAt === heardAt ? quietTurns + 1 : 0;
    }
  }

  /** Resolves when `signal` aborts, and never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    let failuresInARow = 0;
    while (!signal.aborted) {
      let pauseMs = 0;
      try {
        this.position ??= await this.relist(signal);
        if (this.position) await this.follow(this.position, signal);
        else pauseMs = this.timing.absentMs;
        failuresInARow = 0;
      } catch (error) {
        pauseMs = backoffMs(++failuresInARow, error);
        this.fail(error, signal);
      }
      await pause(pauseMs, signal);
    }
  }

  /** Updates the store in place, so that a relist needs no second copy of it. */
  private async relist(signal: AbortSignal): Promise<Listing | undefined> {
    const seen = new Set<Item>();
    const listing = await list(this.client, this.kind, { signal, pageSize: PAGE_SIZE }, (objects) => {
      this.isCurrent = false;
      for (const object of objects) seen.add(this.store.set(this.kind.read(object as never)));
    });
    this.store.retain(seen);
    if (!this.hasListed || listing?.version !== this.version) {
      const state = listing ? 'cached' : 'not served; looking for it again from time to time';
      this.log.info({ resource: this.title, version: listing?.version, objects: seen.size }, state);
    }
    if (listing) this.lists++;
    this.version = listing?.version;
    this.hasListed = true;
    for (const handler of this.listHandlers) handler();
    this.hear();
    return listing;
  }

  private async follow(position: Listing, signal: AbortSignal): Promise<void> {
    const { client, kind, store, timing } = this;
    const { version } = position;
    const path = pathOf(kind, version);
    // After etcd is restored from a backup, a watch from a position in its future is accepted, and stays empty.
    if (!this.isCurrent && (await latestRevision(client, kind, version, signal)) < Number(position.resourceVersion)) {
      throw new ApiError(410, 'the cluster has gone back in time');
    }
    const seconds = this.isCurrent ? timing.watchSeconds : Math.min(timing.watchSeconds, CATCH_UP_SECONDS);
    const startedAt = performance.now();
    const renewal = new AbortController();
    await watch(client, path, {
      resourceVersion: position.resourceVersion,
      selectors: kind.selectors,
      seconds: Math.round(seconds * (1 + Math.random() / 3)),
      graceMs: timing.graceMs,
      signal,
      finish: renewal.signal,
      onOpen: () => {
        if (!this.isCurrent) return;
        this.renewal = renewal;
        this.hear();
      },
      onEvent: ({ type, object }) => {
        if (type === 'DELETED') store.delete(kind.read(object as never));
        else if (type !== 'BOOKMARK') store.set(kind.read(object as never));
        position.resourceVersion = object.metadata.resourceVersion;
        this.heardAt = performance.now();
      },
    });
    if (renewal.signal.aborted) return;
    if (performance.now() - startedAt < SHORTEST_WATCH_MS) throw new ApiError(0, 'the watch ended at once');
    this.hear();
    const mayHaveBetter = position.version !== kind.versions[0];
    if (mayHaveBetter && (await servedVersion(client, kind, signal)) !== position.version) this.position = undefined;
  }

  private hear(): void {
    this.heardAt = performance.now();
    this.isCurrent = true;
  }

  /**
   * After a failure, a watch from the old position replays what was missed, but nothing tells when it has caught up.
   * So the store counts as current again only once such a watch has run its course, or after a list.
   */
  private fail(error: unknown, signal: AbortSignal): void {
    this.isCurrent = false;
    if (signal.aborted) return;
    this.failures++;
    // Too old (410), no longer served (404), or ahead of an etcd that was restored (504).
    if (hasStatus(error, 404, 410, 504)) this.position = undefined;
    this.log.warn({ resource: this.title, cause: messageOf(error) }, 'cannot follow; will try again');
  }
}
