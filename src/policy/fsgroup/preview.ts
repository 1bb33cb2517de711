// The warnings that a workload's Pods would get, for whoever applies the workload.
import { count } from '../../common/text.ts';
import { groupBy } from '../../common/group-by.ts';
import { readClaim } from './model.ts';
import { decidePod } from './policy.ts';
import { NO_GROUP, type VolumeFinding } from './result.ts';
import { asAdmitted, type PlannedPod, statefulPod, type Workload } from './templates.ts';
import type { Context, DataVolume } from './volumes.ts';

/** Each costs live reads. */
const MAX_STATEFUL_PODS = 10;

export function previewWorkload(workload: Workload, context: Context): VolumeFinding[] {
  const findings = podsOf(workload).flatMap(({ pod, claims }) => {
    const plannedClaims = new Map(claims.map(readClaim).map((claim) => [claim.name, claim]));
    const result = decidePod(...asAdmitted(pod, { ...context, plannedClaims }));
    return result.volumes.some(mayComeLater) && result.outcome !== 'kept'
      ? []
      : result.findings.filter(({ volumes }) => !volumes.some(mayComeLater));
  });
  const alike = groupBy(findings, ({ rule, volumes }) => `${rule} ${volumes[0]?.name ?? ''}`);
  return [...alike.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    const more = others.length > 0 ? `(Likewise ${count(others.length, 'more Pod')}.) ` : '';
    return { ...first, message: more + first.message.replace(NO_GROUP, 'No fsGroup will be set') };
  });
}

function podsOf(workload: Workload): PlannedPod[] {
  const { volumeClaimTemplates = [], replicas = 1, ordinals: { start = 0 } = {} } = workload.spec ?? {};
  if (volumeClaimTemplates.length === 0) return [{ pod: workload.template, claims: [] }];
  const length = Math.min(Math.max(replicas, 1), MAX_STATEFUL_PODS);
  return Array.from({ length }, (_, index) => statefulPod(workload, start + index));
}

/** A claim, its volume or its class may stand later in the same `kubectl apply`. */
function mayComeLater({ reach }: DataVolume): boolean {
  return reach.absent?.some(({ kind }) => kind !== 'csiDrivers') ?? false;
}
