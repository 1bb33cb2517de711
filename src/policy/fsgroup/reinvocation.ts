// A later webhook may change a Pod that already has paasgate's group, and the API server then calls again.
import type { V1Pod } from '@kubernetes/client-node';
import { injectedGroupOf } from './markers.ts';

interface ManagedFields {
  fieldsV1?: { 'f:spec'?: { 'f:securityContext'?: { 'f:fsGroup'?: object } } };
}

/** A Pod that is not stored yet, without the group of an earlier call. That group stays only if it is given again. */
export function withoutEarlierGroup(pod: V1Pod): V1Pod {
  if (!pod.spec || injectedGroupOf(pod) === undefined || hasGroupFromClient(pod)) return pod;
  return { ...pod, spec: { ...pod.spec, securityContext: { ...pod.spec.securityContext, fsGroup: undefined } } };
}

/** A copy of a Pod has paasgate's label too. But managedFields lists what the client sent, and no webhook's additions. */
function hasGroupFromClient({ metadata }: V1Pod): boolean {
  const entries = [metadata?.managedFields].flat() as (ManagedFields | null | undefined)[];
  return entries.some((entry) => entry?.fieldsV1?.['f:spec']?.['f:securityContext']?.['f:fsGroup']);
}
