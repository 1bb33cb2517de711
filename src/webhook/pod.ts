import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import { POD_KINDS, VOLUME_KINDS } from '../cache/kinds.ts';
import { msUntil } from '../common/timing.ts';
import { validate } from '../common/validate.ts';
import type { VolumeFacts } from '../policy/fsgroup/model.ts';
import { isPod } from '../policy/fsgroup/pod.schema.ts';
import { decidePod } from '../policy/fsgroup/policy.ts';
import { withoutEarlierGroup } from '../policy/fsgroup/reinvocation.ts';
import { findingOn, firstGroupClaims, type PodResult } from '../policy/fsgroup/result.ts';
import type { FsGroupSettings } from '../policy/fsgroup/settings.ts';
import { type ClaimVolume, type DataVolume, isClaimVolume, lacksGroup } from '../policy/fsgroup/volumes.ts';
import { allowed, type Decision, patched } from './decision.ts';
import type { Handler } from './handler.ts';
import { eventsFor } from './pod-events.ts';
import { patchFor } from './pod-patch.ts';
import { reserveFirstGroup } from './pod-reservation.ts';
import type { AdmissionRequest } from './review.schema.ts';
import { emitEvents, type Services } from './services.ts';

/** A Deployment's Pod can overtake a claim that stands later in the same `kubectl apply`, and a watch can lag. */
const CLAIM_WAITS_MS = [20, 80, 300, 600];
/** How long to wait for a rival's Pod to be stored, before each new look. */
const RIVAL_WAIT_MS = 50;

/** Answers from the cache for a Pod whose volumes are settled, and from live reads for any other. */
export class PodHandler implements Handler {
  readonly route = '/mutate';
  readonly group = '';
  readonly resources = ['pods'];

  constructor(
    private readonly settings: FsGroupSettings,
    private readonly services: Services,
  ) {}

  review(request: AdmissionRequest, deadline: number): Decision | Promise<Decision> {
    if (this.settings.mode === 'off' || request.operation !== 'CREATE' || request.subResource)
      return allowed('ignored');
    const pod = validate(isPod, request.object, ['request', 'object']);
    const cached = this.isCacheCurrent(request) ? this.decide(pod, request, this.services.cache.inventory) : undefined;
    if (cached && isSettled(cached)) return this.answer(pod, request, cached);
    return this.decideLive(pod, request, deadline, cached).then((result) => this.answer(pod, request, result));
  }

  fallback(request: AdmissionRequest, cause: string): Decision {
    const pod = request.object as V1Pod;
    let volumes: PodResult['volumes'] = [];
    try {
      const cached = this.decide(pod, request, this.services.cache.inventory);
      // Only a first group cannot be undone. For all else, a cache that is current is better than no answer.
      if (this.isCacheCurrent(request) && firstGroupClaims(cached).length === 0)
        return this.answer(pod, request, cached);
      ({ volumes } = cached);
    } catch {
      // The cause is a bug in the policy, and is logged already.
    }
    const reason = `${cause}. This is temporary; recreate the Pod if it cannot write to its volumes.`;
    const findings = [findingOn(volumes, 'unchecked', `No fsGroup was set: ${reason}`)];
    return this.answer(pod, request, { outcome: 'unchecked', reason, findings, volumes });
  }

  private isCacheCurrent({ namespace = '' }: AdmissionRequest): boolean {
    const { cache } = this.services;
    return (
      cache.isCurrent(VOLUME_KINDS) && cache.isCurrent(POD_KINDS) && cache.inventory.namespace(namespace) !== undefined
    );
  }

  private decide(pod: V1Pod, { namespace = '' }: AdmissionRequest, facts: VolumeFacts): PodResult {
    const { settings } = this;
    return decidePod(settings.mode === 'enforce' ? withoutEarlierGroup(pod) : pod, { namespace, facts, settings });
  }

  private answer(pod: V1Pod, request: AdmissionRequest, result: PodResult): Decision {
    const { outcome, findings } = result;
    if (findings.length > 0) emitEvents(eventsFor(findings, pod, request.namespace ?? ''), request, this.services);
    return patched(outcome, this.settings.mode === 'enforce' ? patchFor(pod, result) : [], findings);
  }

  private async decideLive(
    pod: V1Pod,
    request: AdmissionRequest,
    deadline: number,
    cached: PodResult | undefined,
  ): Promise<PodResult> {
    const { cache, live } = this.services;
    const asker = { tenant: `Pod/${cache.tenantOf(request.namespace ?? '')}`, deadline };
    // A dry run stores no claim to wait for, and changes no volume.
    const claimWaits = request.dryRun ? [] : [...CLAIM_WAITS_MS];
    const restsOnHistory = (result?: PodResult): boolean =>
      !request.dryRun && firstGroupClaims(result).some(({ volumeName }) => volumeName !== undefined);

    for (let [result, isWatchProven] = [cached, false]; ;) {
      if (!isWatchProven && restsOnHistory(result)) {
        await cache.proveAlive('pendingPods', deadline);
        isWatchProven = true;
      }
      result = await live.confirm(asker, (facts) => this.decide(pod, request, facts));
      const waitMs = this.awaitsClaim(result) ? claimWaits.shift() : undefined;
      // Half of the time stays for the reads that follow a wait.
      if (waitMs !== undefined && waitMs < msUntil(deadline) / 2) await sleep(waitMs);
      else if (!isWatchProven && restsOnHistory(result)) continue;
      else if (request.dryRun || (await reserveFirstGroup(result, asker, this.services))) return result;
      else await sleep(RIVAL_WAIT_MS);
    }
  }

  /** Whether a claim is missing, or is bound and has no history because the watch has not told of that yet. */
  private awaitsClaim({ outcome, volumes }: PodResult): boolean {
    const isAheadOfCache = ({ claim }: ClaimVolume): boolean => {
      const known = this.services.cache.inventory.claim(claim.namespace, claim.name);
      return claim.volumeName !== undefined && (known?.uid !== claim.uid || known?.volumeName === undefined);
    };
    const claims = outcome === 'existing-data' ? volumes.filter(isClaimVolume).filter(lacksGroup) : [];
    return volumes.some(({ kind }) => kind === 'missing-claim') || claims.some(isAheadOfCache);
  }
}

/** A cache can lag by moments. That matters where a first group is given, a group is withheld, or a claim is new. */
function isSettled(result: PodResult): boolean {
  const isBound = (volume: DataVolume): boolean =>
    volume.kind === 'claim' ? volume.binding.volume !== undefined : volume.kind !== 'missing-claim';
  return result.findings.length === 0 && result.volumes.every(isBound) && firstGroupClaims(result).length === 0;
}
