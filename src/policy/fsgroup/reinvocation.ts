// A later webhook may add a volume to a Pod that already has paasgate's group. The API server then calls again.
import type { V1Pod } from '@kubernetes/client-node';
import { injectedGroupOf } from './markers.ts';
import { decidePod, type PodDecision } from './policy.ts';
import type { Context } from './volumes.ts';

/** Where the group would change files that are not paasgate's to change. */
const HARMFUL = new Set(['opted-out', 'existing-data', 'group-conflict', 'invalid-group']);

interface OwnedFields {
  'f:spec'?: { 'f:securityContext'?: { 'f:fsGroup'?: object } };
}

/** `decidePod` for a Pod that is not stored yet, where paasgate can still take its own group back. */
export function decideNewPod(pod: V1Pod, context: Context): PodDecision {
  if (!pod.spec || !wasJustInjected(pod)) return decidePod(pod, context);
  const securityContext = { ...pod.spec.securityContext, fsGroup: undefined };
  const afresh = decidePod({ ...pod, spec: { ...pod.spec, securityContext } }, context);
  if (!HARMFUL.has(afresh.outcome)) return decidePod(pod, context);
  return {
    ...afresh,
    patch: [{ op: 'remove', path: '/spec/securityContext/fsGroup', value: undefined }, ...afresh.patch],
  };
}

/** A copy of a Pod has the annotation too. But managedFields lists what the client sent, and no webhook's additions. */
function wasJustInjected(pod: V1Pod): boolean {
  if (injectedGroupOf(pod) === undefined) return false;
  const sent = pod.metadata?.managedFields;
  if (!Array.isArray(sent)) return false;
  return !sent.some(
    (entry) => (entry as { fieldsV1?: OwnedFields } | null)?.fieldsV1?.['f:spec']?.['f:securityContext']?.['f:fsGroup'],
  );
}
