import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import { hasStatus } from '../kube/client.ts';
import { backoffMs } from '../kube/backoff.ts';
import { messageOf } from '../common/errors.ts';
import { type Claim, readClaimUser } from '../policy/fsgroup/model.ts';
import { decidePod } from '../policy/fsgroup/policy.ts';
import type { FsGroupSettings } from '../policy/fsgroup/settings.ts';
import type { GroupRecord } from '../policy/fsgroup/situation.ts';
import { annotateClaim } from './annotate-claim.ts';
import { watchNewPods } from './pod-vigil.ts';
import type { Services } from './services.ts';
import { Turns } from './turns.ts';

/** The API server gives up on a create after 34 s. The rest lets a watch outlast its restart. */
const EXPECT_MS = 120_000;
/** With up to 5 s between them, these outlast a restart too. */
const MAX_ATTEMPTS = 30;
const READ_MS = 10_000;
/** Each is a connection, and reviews whose Pods never come can start one in every namespace. */
const MAX_VIGILS = 500;

/** A claim, as a review found it, whose next Pod may call for a record. */
interface Expectation {
  claim: Claim;
  expiry: NodeJS.Timeout;
}

/** The expectations of one namespace, by claim name. They share a watch. */
interface Vigil {
  expectations: Map<string, Expectation>;
  over: AbortController;
}

/**
 * Writes groups on claims. A review may be made up, and its Pod may yet be rejected, so a review only says which
 * claim to keep an eye on. What is written comes from the policy's decision on a Pod that the API server then stores.
 */
export class Recorder {
  readonly turns = new Turns();
  written = 0;
  failed = 0;
  private readonly vigils = new Map<string, Vigil>();
  private readonly underWay = new Set<Promise<void>>();

  constructor(
    private readonly settings: FsGroupSettings,
    private readonly services: Services,
    private readonly maxVigils = MAX_VIGILS,
  ) {}

  /** `podsVersion` must be from before the review is answered. */
  expect(namespace: string, records: readonly GroupRecord[], podsVersion: string): void {
    const { expectations } = this.vigils.get(namespace) ?? this.startVigil(namespace, podsVersion);
    for (const record of records) {
      const { claim } = record;
      this.turns.take(record);
      clearTimeout(expectations.get(claim.name)?.expiry);
      expectations.set(claim.name, {
        claim,
        expiry: setTimeout(() => {
          this.forget(claim);
        }, EXPECT_MS).unref(),
      });
    }
  }

  /** Resolves when the records of all Pods that were seen so far are written. */
  async drain(): Promise<void> {
    await Promise.all(this.underWay);
  }

  private startVigil(namespace: string, resourceVersion: string): Vigil {
    const [oldest] = this.vigils.values();
    if (this.vigils.size >= this.maxVigils)
      for (const { claim } of oldest?.expectations.values() ?? []) this.forget(claim);
    const vigil = { expectations: new Map<string, Expectation>(), over: new AbortController() };
    this.vigils.set(namespace, vigil);
    void watchNewPods(this.services, { namespace, resourceVersion }, vigil.over.signal, (pod) => {
      const expected = readClaimUser(pod).claims.flatMap((name) => vigil.expectations.get(name)?.claim ?? []);
      if (expected.length === 0 || pod.spec?.securityContext?.fsGroup === undefined) return;
      const work = this.recordWithRetries(pod, namespace, expected).finally(() => this.underWay.delete(work));
      this.underWay.add(work);
    });
    return vigil;
  }

  private forget({ namespace, name }: Claim): void {
    const vigil = this.vigils.get(namespace);
    clearTimeout(vigil?.expectations.get(name)?.expiry);
    if (!vigil?.expectations.delete(name) || vigil.expectations.size > 0) return;
    vigil.over.abort();
    this.vigils.delete(namespace);
  }

  private async recordWithRetries(pod: V1Pod, namespace: string, expected: Claim[]): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        await this.record(pod, namespace, expected);
        return;
      } catch (error) {
        if (attempt === MAX_ATTEMPTS || hasStatus(error, 403, 422)) {
          this.failed++;
          const claims = expected.map(({ name }) => name);
          this.services.log.error({ namespace, claims, cause: messageOf(error) }, 'cannot record a group');
          return;
        }
        await sleep(backoffMs(attempt, error));
      }
    }
  }

  private async record(pod: V1Pod, namespace: string, expected: Claim[]): Promise<void> {
    const { client, cache, live, log } = this.services;
    const asker = { tenant: `record/${cache.tenantOf(namespace)}`, deadline: performance.now() + READ_MS };
    const { records } = await live.confirm(asker, (facts) =>
      decidePod(pod, { namespace, facts, settings: this.settings, now: Date.now() }),
    );
    for (const record of records) {
      const { claim, group } = record;
      // An owner who has changed the annotation since the review has the last word.
      if (!expected.some((seen) => seen.uid === claim.uid && seen.group === claim.group)) continue;
      if (await annotateClaim(client, record)) {
        this.written++;
        log.info({ namespace, claim: claim.name, group }, 'recorded a group');
      }
      this.turns.end(record);
      this.forget(claim);
    }
  }
}
