import type { V1Pod } from '@kubernetes/client-node';
import { injectedGroupOf, injectedReason, REASON_ANNOTATION } from './markers.ts';
import type { Ruling } from './situation.ts';

export type PatchOperation = { op: 'add' | 'remove'; path: string; value: unknown };

const REASON_PATH = `/metadata/annotations/${REASON_ANNOTATION.replace('/', '~1')}`;

/** What it means to a Pod with its own group. */
export const CHANGE_POLICY_EFFECT =
  'fsGroupChangePolicy OnRootMismatch, so kubelet no longer repairs the group and mode of all files at each start. If the workload counts on that, set fsGroupChangePolicy to Always';

/** Adds only what is missing. A child of a missing parent would fail the Pod, even under failurePolicy Ignore. */
export function securityPatch({ spec }: V1Pod, { group, addsChangePolicy }: Ruling): PatchOperation[] {
  const existing = spec?.securityContext;
  const additions: [field: string, value: unknown][] = [];
  if (group !== undefined) additions.push(['fsGroup', group]);
  if (addsChangePolicy && existing?.fsGroupChangePolicy === undefined)
    additions.push(['fsGroupChangePolicy', 'OnRootMismatch']);
  if (existing) return additions.map(([field, value]) => add(`/spec/securityContext/${field}`, value));
  return additions.length > 0 ? [add('/spec/securityContext', Object.fromEntries(additions))] : [];
}

/** Warnings reach only the controller that made the Pod, so the Pod itself tells what happened. */
export function reasonPatch(pod: V1Pod, { outcome, reason, group }: Ruling): PatchOperation[] {
  const text = group === undefined ? `${outcome}: ${reason}` : injectedReason(group, reason);
  const { metadata } = pod;
  if (!metadata) return [add('/metadata', { annotations: { [REASON_ANNOTATION]: text } })];
  if (!metadata.annotations) return [add('/metadata/annotations', { [REASON_ANNOTATION]: text })];
  const isSaid = metadata.annotations[REASON_ANNOTATION] === text || injectedGroupOf(pod) !== undefined;
  return isSaid ? [] : [add(REASON_PATH, text)];
}

function add(path: string, value: unknown): PatchOperation {
  return { op: 'add', path, value };
}
