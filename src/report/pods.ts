// How `check` and `audit` run the fsGroup policy, which takes "not found" for "does not exist", on part of the facts.
import type { V1Pod } from '@kubernetes/client-node';
import type { Inventory } from '../cache/inventory.ts';
import { doubtAbout, UNWATCHED } from '../policy/fsgroup/evidence.ts';
import { decidePod } from '../policy/fsgroup/policy.ts';
import type { PodResult } from '../policy/fsgroup/result.ts';
import type { FsGroupSettings } from '../policy/fsgroup/settings.ts';
import type { DataVolume } from '../policy/fsgroup/volumes.ts';
import type { Coverage } from './coverage.ts';

export interface PodEvaluation {
  result: PodResult;
  /** For each volume that cannot be judged, the object that would be needed. */
  lacking: Map<DataVolume, string>;
  /** The volumes that keep the Pod from its group here, and that the running webhook may know to be new. */
  unwatched: DataVolume[];
}

export function evaluatePod(
  pod: V1Pod,
  namespace: string,
  { inventory: facts, coverage }: { inventory: Inventory; coverage: Coverage },
  settings: FsGroupSettings,
): PodEvaluation {
  const result = decidePod(pod, { namespace, facts, settings });
  const lacking = new Map<DataVolume, string>();
  for (const volume of result.volumes) {
    const unseen = volume.reach.absent?.find(
      ({ kind }) => !coverage.sees(kind, kind === 'claims' ? namespace : undefined),
    );
    if (unseen) lacking.set(volume, unseen.description);
  }
  const doubted = result.findings.flatMap(({ rule, volumes }) => (rule === 'existing-data' ? volumes : []));
  const isOpen = doubted.every((volume) => doubtAbout(volume, { pod, facts, settings }) === UNWATCHED);
  return { result, lacking, unwatched: isOpen ? doubted : [] };
}

export function describeUnwatched({ label }: DataVolume): string {
  return `The Pod gets a group if no Pod has had ${label} yet, which only the running webhook knows. Ask it with: kubectl create --dry-run=server`;
}
