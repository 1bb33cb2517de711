import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import type { Cache } from '../cache/cache.ts';
import { POD_KINDS, VOLUME_KINDS } from '../cache/kinds.ts';
import type { Asker } from '../cache/live-reader.ts';
import { msUntil } from '../common/timing.ts';
import { validate } from '../common/validate.ts';
import type { VolumeFacts } from '../policy/fsgroup/model.ts';
import { isPod } from '../policy/fsgroup/pod.schema.ts';
import { decidePod } from '../policy/fsgroup/policy.ts';
import { withoutEarlierGroup } from '../policy/fsgroup/reinvocation.ts';
import { findingOn, firstGroupClaims, NO_GROUP, type PodResult } from '../policy/fsgroup/result.ts';
import type { FsGroupSettings } from '../policy/fsgroup/settings.ts';
import { type DataVolume, isClaimVolume, lacksGroup } from '../policy/fsgroup/volumes.ts';
import { ImageAnswers } from '../registry/image-answers.ts';
import type { ImageUsers } from '../registry/image-users.ts';
import { allowed, type Decision, patched } from './decision.ts';
import type { Handler } from './handler.ts';
import { eventsFor } from './pod-events.ts';
import { patchFor } from './pod-patch.ts';
import { reserveFirstGroup } from './pod-reservation.ts';
import type { AdmissionRequest } from './review.schema.ts';
import { emitEvents, type Services } from './services.ts';
import { StoredPodEvents } from './stored-pod-events.ts';

const JOB_KINDS = [...VOLUME_KINDS, ...POD_KINDS];
/** A Deployment's Pod can overtake a claim that stands later in the same `kubectl apply`, and a watch can lag. */
const CLAIM_WAITS_MS = [20, 80, 300, 600];
/** How long to wait for a rival's Pod to be stored, before each new look. */
const RIVAL_WAIT_MS = 50;

interface PodReview {
  pod: V1Pod;
  request: AdmissionRequest;
  deadline: number;
  images: ImageAnswers;
}

/** Answers from the cache for a Pod whose volumes are settled, and from live reads for any other. */
export class PodHandler implements Handler {
  readonly route = '/mutate';
  readonly group = '';
  readonly resources = ['pods'];
  private readonly podEvents: StoredPodEvents;

  constructor(
    private readonly settings: FsGroupSettings,
    private readonly services: Services,
    private readonly images: ImageUsers,
  ) {
    this.podEvents = new StoredPodEvents(settings, services);
  }

  review(request: AdmissionRequest, deadline: number): Decision | Promise<Decision> {
    if (this.settings.mode === 'off' || request.operation !== 'CREATE' || request.subResource)
      return allowed('ignored');
    const pod = validate(isPod, request.object, ['request', 'object']);
    const review = { pod, request, deadline, images: new ImageAnswers(this.images, deadline) };
    const cached = this.decideCached(review);
    if (!review.images.isWanting) return this.conclude(review, cached);
    const again = review.images.settle(() => this.decideCached(review));
    return again.then((result) => this.conclude(review, result));
  }

  fallback(request: AdmissionRequest, cause: string): Decision {
    const pod = request.object as V1Pod;
    let volumes: PodResult['volumes'] = [];
    try {
      const review = { pod, request, deadline: 0, images: new ImageAnswers(this.images, 0) };
      const cached = this.decide(review, this.services.cache.inventory);
      // Only a first group cannot be undone. For all else, a cache that is current is better than no answer.
      if (this.isCacheCurrent(request) && firstGroupClaims(cached).length === 0)
        return this.answer(pod, request, cached);
      ({ volumes } = cached);
    } catch {
      // The cause is a bug in the policy, and is logged already.
    }
    const reason = `${cause}. This is temporary; recreate the Pod if it cannot write to its volumes.`;
    const findings = [findingOn(volumes, 'unchecked', `${NO_GROUP}: ${reason}`)];
    return this.answer(pod, request, { outcome: 'unchecked', reason, findings, volumes });
  }

  private decideCached(review: PodReview): PodResult | undefined {
    return this.isCacheCurrent(review.request) ? this.decide(review, this.services.cache.inventory) : undefined;
  }

  private conclude(review: PodReview, cached: PodResult | undefined): Decision | Promise<Decision> {
    const { pod, request } = review;
    if (cached && isSettled(cached)) return this.answer(pod, request, cached);
    // The cached result is not passed on, so that thousands of waiting reviews do not each keep one.
    const live = cached ? this.decideLive(review, restsOnHistory(cached, request)) : this.decideWithoutCache(review);
    return live.then((result) => this.answer(pod, request, result));
  }

  private isCacheCurrent({ namespace = '' }: AdmissionRequest): boolean {
    const { cache } = this.services;
    return cache.isCurrent(JOB_KINDS) && cache.inventory.namespace(namespace) !== undefined;
  }

  private decide(
    { pod, request: { namespace = '' }, images: { imageUser } }: PodReview,
    facts: VolumeFacts,
  ): PodResult {
    const { settings } = this;
    return decidePod(settings.mode === 'enforce' ? withoutEarlierGroup(pod) : pod, {
      namespace,
      facts,
      settings,
      imageUser,
    });
  }

  private answer(pod: V1Pod, request: AdmissionRequest, result: PodResult): Decision {
    const { outcome, findings } = result;
    if (findings.length > 0) {
      emitEvents(eventsFor(findings, pod, request.namespace ?? ''), request, this.services);
      this.podEvents.expect(request, findings);
    }
    return patched(outcome, this.settings.mode === 'enforce' ? patchFor(pod, result, request.uid) : [], findings);
  }

  private async decideLive(review: PodReview, needsHistory: boolean): Promise<PodResult> {
    const { request, deadline, images } = review;
    const { live } = this.services;
    const asker = this.askerOf(review);
    // A dry run stores no claim to wait for, and changes no volume.
    const claimWaits = request.dryRun ? [] : [...CLAIM_WAITS_MS];

    for (let hasCaughtUp = false; ;) {
      if (needsHistory && !hasCaughtUp) {
        await live.catchUp(asker, 'pendingPods');
        hasCaughtUp = true;
      }
      const result = await images.settle(() => live.confirm(asker, (facts) => this.decide(review, facts)));
      needsHistory = restsOnHistory(result, request);
      const waitMs = this.awaitsClaim(result) ? claimWaits.shift() : undefined;
      // Half of the time stays for the reads that follow a wait.
      if (waitMs !== undefined && waitMs < msUntil(deadline) / 2) await sleep(waitMs);
      else if (needsHistory && !hasCaughtUp) continue;
      else if (request.dryRun || (await reserveFirstGroup(result, asker, this.services))) return result;
      else await sleep(RIVAL_WAIT_MS);
    }
  }

  /**
   * Keeps most Pods quick while the cache is behind. A Pod gets the group of its claims whatever has become of its
   * namespace and their volumes, so those need no read.
   */
  private async decideWithoutCache(review: PodReview): Promise<PodResult> {
    const { cache, live } = this.services;
    if (keepsItsGroup(this.decide(review, cache.inventory))) {
      const current = VOLUME_KINDS.filter((kind) => cache.isCurrent([kind]));
      const trusted = [...current, ...POD_KINDS, 'namespaces', 'volumes'] as const;
      const result = await live.confirm(this.askerOf(review), (facts) => this.decide(review, facts), trusted);
      if (keepsItsGroup(result)) return result;
    }
    return this.decideLive(review, false);
  }

  private askerOf({ request: { namespace = '' }, deadline }: PodReview): Asker {
    return { tenant: `Pod/${this.services.cache.tenantOf(namespace)}`, deadline };
  }

  private awaitsClaim({ outcome, volumes }: PodResult): boolean {
    const needsHistory = outcome === 'existing-data' || outcome === 'may-run-as-root' || outcome === 'not-needed';
    return volumes.some(
      (it) => it.kind === 'missing-claim' || (needsHistory && isAheadOfCache(it, this.services.cache)),
    );
  }
}

/** Whether its claim is bound, and has no history only because the watch has not told of that yet. */
export function isAheadOfCache(volume: DataVolume, { inventory }: Cache): boolean {
  if (!isClaimVolume(volume) || !lacksGroup(volume)) return false;
  const { namespace, name, uid, volumeName } = volume.claim;
  const known = inventory.claim(namespace, name);
  return volumeName !== undefined && (known?.uid !== uid || known?.volumeName === undefined);
}

/** A cache can lag by moments. That matters where a first group is given, a group is withheld, or a claim is new. */
function isSettled(result: PodResult): boolean {
  const isBound = (volume: DataVolume): boolean =>
    volume.kind === 'claim' ? volume.binding.volume !== undefined : volume.kind !== 'missing-claim';
  return result.findings.length === 0 && result.volumes.every(isBound) && firstGroupClaims(result).length === 0;
}

function keepsItsGroup(result: PodResult): boolean {
  const isRecorded = (volume: DataVolume): boolean => isClaimVolume(volume) && volume.claim.group !== undefined;
  return result.outcome === 'injected' && isSettled(result) && result.volumes.every(isRecorded);
}

/** Whether a bound claim would get its first group, because no Pod was seen to have had it. */
function restsOnHistory(result: PodResult, { dryRun }: AdmissionRequest): boolean {
  return !dryRun && firstGroupClaims(result).some(({ volumeName }) => volumeName !== undefined);
}
