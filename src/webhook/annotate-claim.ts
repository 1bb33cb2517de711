import type { V1PersistentVolumeClaim } from '@kubernetes/client-node';
import type { Api } from '../cluster/api.ts';
import { pathOf } from '../cluster/resource.ts';
import { KINDS } from '../facts/kinds.ts';
import { GROUP_ANNOTATION } from '../fsgroup/markers.ts';
import type { GroupRecord } from '../fsgroup/situation.ts';

/** Writes the group, unless the claim or its annotation was replaced since the decision. Says whether it wrote. */
export async function annotateClaim(api: Api, { claim, group }: GroupRecord): Promise<boolean> {
  const path = pathOf(KINDS.claims, 'v1', claim);
  const { metadata } = (await api.find<V1PersistentVolumeClaim>(path)) ?? {};
  if (!metadata || metadata.uid !== claim.uid || metadata.annotations?.[GROUP_ANNOTATION] !== claim.group) return false;
  // With a resourceVersion the API server refuses the patch if anything has changed since that read.
  const { resourceVersion } = metadata;
  await api.call(path, {
    method: 'PATCH',
    body: { metadata: { resourceVersion, annotations: { [GROUP_ANNOTATION]: String(group) } } },
  });
  return true;
}
