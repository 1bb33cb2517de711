import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import { warning } from '../policy/finding.ts';
import { allowed, type Decision, patched } from './decision.ts';
import type { AdmissionRequest } from './review.schema.ts';
import type { Handler } from './handler.ts';
import { UnavailableError } from '../common/errors.ts';
import { msUntil } from '../common/timing.ts';
import { validate } from '../common/validate.ts';
import { VOLUME_KINDS } from '../cache/kinds.ts';
import type { VolumeFacts } from '../policy/fsgroup/model.ts';
import { isPod } from '../policy/fsgroup/pod.schema.ts';
import type { PodDecision } from '../policy/fsgroup/policy.ts';
import { decideNewPod } from '../policy/fsgroup/reinvocation.ts';
import type { FsGroupSettings } from '../policy/fsgroup/settings.ts';
import type { Recorder } from './recorder.ts';
import { emitEvents, type Services } from './services.ts';

/** A Deployment's Pod can overtake a claim that stands later in the same `kubectl apply`. */
const CLAIM_WAITS_MS = [100, 300, 600];
/** How often to stand back for another Pod that is about to give a claim another group. */
const MAX_TURNS = 3;

/** Answers from the cache for a Pod whose volumes are settled, and from live reads for any other. */
export class PodHandler implements Handler {
  readonly route = '/mutate';
  readonly group = '';
  readonly resources = ['pods'];

  constructor(
    private readonly settings: FsGroupSettings,
    private readonly services: Services,
    private readonly recorder: Recorder,
  ) {}

  review(request: AdmissionRequest, deadline: number): Decision | Promise<Decision> {
    if (this.settings.mode === 'off' || request.operation !== 'CREATE' || request.subResource)
      return allowed('ignored');
    const pod = validate(isPod, request.object, ['request', 'object']);
    const { namespace = '' } = request;
    const { cache } = this.services;
    const isCached = cache.isCurrent(VOLUME_KINDS) && cache.inventory.namespace(namespace) !== undefined;
    const cached = isCached ? this.decide(pod, namespace, cache.inventory) : undefined;
    return cached && isSettled(cached)
      ? patched(cached.outcome, cached.patch, cached.warnings)
      : this.reviewLive(pod, request, deadline, cached);
  }

  fallback(_request: AdmissionRequest, cause: string): Decision {
    const message = `No fsGroup was set: ${cause}. This is temporary; recreate the Pod if it cannot write to its volumes.`;
    return allowed('unchecked', [warning('unchecked', message)]);
  }

  private decide(pod: V1Pod, namespace: string, facts: VolumeFacts): PodDecision {
    return decideNewPod(pod, { namespace, facts, settings: this.settings, now: Date.now() });
  }

  private async reviewLive(
    pod: V1Pod,
    request: AdmissionRequest,
    deadline: number,
    cached?: PodDecision,
  ): Promise<Decision> {
    const decision = await this.decideInTurn(pod, request, deadline).catch((error: unknown) => {
      // Only a claim's first group cannot be undone. For all else, a cache that is current beats no answer.
      if (error instanceof UnavailableError && cached?.records.length === 0) return cached;
      throw error;
    });
    emitEvents(decision.notices, request, this.services);
    return patched(decision.outcome, decision.patch, decision.warnings);
  }

  private async decideInTurn(
    pod: V1Pod,
    { namespace = '', dryRun }: AdmissionRequest,
    deadline: number,
  ): Promise<PodDecision> {
    const asker = { tenant: `Pod/${this.services.cache.tenantOf(namespace)}`, deadline };
    const claimWaits = [...CLAIM_WAITS_MS];
    for (let turn = 0; ;) {
      const startedAt = performance.now();
      const { decision, podsVersion } = await this.services.live.confirm(asker, (facts) => {
        const decision = this.decide(pod, namespace, facts);
        return { decision, podsVersion: decision.records.length > 0 ? facts.podsVersion(namespace) : undefined };
      });
      // Leave half of the time for the reads that follow a wait.
      const patienceMs = msUntil(deadline) / 2;
      const waitMs = decision.volumes.some(({ kind }) => kind === 'missing-claim') ? claimWaits.shift() : undefined;
      if (waitMs !== undefined && waitMs < patienceMs) {
        await sleep(waitMs);
        continue;
      }
      if (dryRun || podsVersion === undefined) return decision;
      const rival =
        turn++ < MAX_TURNS && decision.group !== undefined && this.recorder.turns.rivalOf(decision.records, startedAt);
      if (!rival) {
        this.recorder.expect(namespace, decision.records, podsVersion);
        return decision;
      }
      await Promise.race([rival, sleep(patienceMs, undefined, { ref: false })]);
    }
  }
}

/** A cache can lag by moments. That matters where a first group is given, a group is withheld, or a claim is new. */
function isSettled({ records, warnings, volumes }: PodDecision): boolean {
  return (
    records.length === 0 &&
    warnings.length === 0 &&
    volumes.every(({ kind, binding }) => kind !== 'missing-claim' && (kind !== 'claim' || binding?.volume))
  );
}
