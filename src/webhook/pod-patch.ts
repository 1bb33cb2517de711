// Turns the policy's result into a JSON patch.
import type { V1Pod } from '@kubernetes/client-node';
import {
  formatGrants,
  GRANTS_ANNOTATION,
  INJECTED_LABEL,
  NOT_INJECTED,
  OWN_GROUP,
  REASON_ANNOTATION,
  REVIEW_ANNOTATION,
} from '../policy/fsgroup/markers.ts';
import { withoutEarlierGroup } from '../policy/fsgroup/reinvocation.ts';
import { addsChangePolicy, groupGiven, type PodResult } from '../policy/fsgroup/result.ts';
import { isAffected, isClaimVolume } from '../policy/fsgroup/volumes.ts';
import { type PatchOperation, pointerTo } from './decision.ts';

/** What each field should be. Undefined stands for absent. */
type Fields = Record<string, string | number | undefined>;

export function patchFor(pod: V1Pod, result: PodResult, reviewUid?: string): PatchOperation[] {
  const { metadata, spec } = pod;
  const security: Fields = { fsGroup: groupGiven(result) ?? withoutEarlierGroup(pod).spec?.securityContext?.fsGroup };
  if (addsChangePolicy(result)) security.fsGroupChangePolicy = 'OnRootMismatch';
  const grants = 'grants' in result && result.grants.length > 0 ? formatGrants(result.grants) : undefined;
  const annotations = {
    [REASON_ANNOTATION]: reasonFor(result),
    [GRANTS_ANNOTATION]: grants,
    [REVIEW_ANNOTATION]: result.findings.length > 0 ? reviewUid : undefined,
  };
  const patch: PatchOperation[] = [];
  setFields(patch, '/spec/securityContext', spec?.securityContext, security);
  const securityOperations = patch.length;
  setFields(patch, '/metadata/labels', metadata?.labels, { [INJECTED_LABEL]: labelFor(result) });
  setFields(patch, '/metadata/annotations', metadata?.annotations, annotations);
  if (!metadata && patch.length > securityOperations) patch.unshift({ op: 'add', path: '/metadata', value: {} });
  return patch;
}

/** The label also exempts the Pod from the hold, so a Pod that got no real answer has none. */
function labelFor(result: PodResult): string | undefined {
  if (result.outcome === 'injected') return String(result.group);
  if (result.outcome === 'kept' && result.grants.length > 0) return OWN_GROUP;
  return result.outcome !== 'unchecked' && result.volumes.some(isClaimVolume) ? NOT_INJECTED : undefined;
}

/** Warnings reach only the controller that made the Pod, so the Pod itself tells people what happened. */
function reasonFor(result: PodResult): string | undefined {
  if (result.outcome === 'injected') return `injected: fsGroup ${result.group}, ${result.reason}`;
  const isOfInterest = result.findings.length > 0 || result.volumes.some(isAffected);
  return isOfInterest ? `${result.outcome}: ${result.reason}` : undefined;
}

/** An operation on a child of a missing parent would fail the Pod, even under failurePolicy Ignore. */
function setFields(patch: PatchOperation[], path: string, existing: object | undefined, wanted: Fields): void {
  if (!existing) {
    if (Object.values(wanted).some((value) => value !== undefined)) patch.push({ op: 'add', path, value: wanted });
    return;
  }
  for (const key in wanted) {
    const value = wanted[key];
    if (value === (existing as Fields)[key]) continue;
    const child = pointerTo(path, key);
    patch.push(value === undefined ? { op: 'remove', path: child } : { op: 'add', path: child, value });
  }
}
