// Runs the fsGroup policy for `check` and `audit`. The policy takes "not found" for "does not exist", but a report may
// have read only part of the cluster, so this also tells which results rest on facts that are missing.
import type { V1Pod } from '@kubernetes/client-node';
import { doubtAbout, UNWATCHED } from '../policy/fsgroup/evidence.ts';
import { type ImageUser, NOT_ASKED, parseImage } from '../policy/fsgroup/images.ts';
import { decidePod } from '../policy/fsgroup/policy.ts';
import type { PodResult } from '../policy/fsgroup/result.ts';
import type { FsGroupSettings } from '../policy/fsgroup/settings.ts';
import { asAdmitted } from '../policy/fsgroup/templates.ts';
import type { Context, DataVolume } from '../policy/fsgroup/volumes.ts';
import type { Facts } from './coverage.ts';

export interface PodFacts extends Facts {
  /** Only with `--lookup-images`. */
  imageUser?: Context['imageUser'];
}

export interface PodEvaluation {
  /** As the webhook sees it. */
  pod: V1Pod;
  result: PodResult;
  /** For each volume that cannot be judged, the object that would be needed. */
  lacking: Map<DataVolume, string>;
  /** The volumes that keep the Pod from its group here, and that the running webhook may know to be new. */
  unwatched: DataVolume[];
  /** The images that the webhook would look up, and that were not looked up here. */
  unasked: string[];
}

const UNASKED: ImageUser = { user: 'unknown', why: 'it is looked up only with --lookup-images' };

/** A Pod that is not stored is yet to pass the admission plugins that come before webhooks. */
export function evaluatePod(
  { pod: given, isStored }: { pod: V1Pod; isStored?: boolean },
  namespace: string,
  { inventory: facts, coverage, imageUser }: PodFacts,
  settings: FsGroupSettings,
): PodEvaluation {
  const unasked = new Set<string>();
  const noteUnasked = (image: string): ImageUser => {
    if (!settings.registries.includes(parseImage(image)?.registry ?? '')) return NOT_ASKED;
    unasked.add(image);
    return UNASKED;
  };
  const base = { namespace, facts, settings, imageUser: imageUser ?? noteUnasked };
  const [pod, context] = isStored ? [given, base] : asAdmitted(given, base);
  const result = decidePod(pod, context);
  const lacking = new Map<DataVolume, string>();
  for (const volume of result.volumes) {
    const unseen = volume.reach.absent?.find(
      ({ kind }) => !coverage.sees(kind, kind === 'claims' ? namespace : undefined),
    );
    if (unseen) lacking.set(volume, unseen.description);
  }
  const doubted = result.findings.flatMap(({ rule, volumes }) => (rule === 'existing-data' ? volumes : []));
  const isOpen = doubted.every((volume) => doubtAbout(volume, { pod, facts, settings }) === UNWATCHED);
  return { pod, result, lacking, unwatched: isOpen ? doubted : [], unasked: [...unasked] };
}

export function describeUnwatched({ label }: DataVolume): string {
  return `The Pod gets a group if no Pod has had ${label} yet, which only the running webhook knows. Ask it with: kubectl create --dry-run=server`;
}
