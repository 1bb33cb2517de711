import type { V1PersistentVolumeClaim } from '@kubernetes/client-node';
import type { Client } from '../kube/client.ts';
import { pathOf } from '../kube/resource.ts';
import { KINDS } from '../cache/kinds.ts';
import { GROUP_ANNOTATION } from '../policy/fsgroup/markers.ts';
import type { GroupRecord } from '../policy/fsgroup/situation.ts';

/** Writes the group, unless the claim or its annotation was replaced since the decision. Says whether it wrote. */
export async function annotateClaim(client: Client, { claim, group }: GroupRecord): Promise<boolean> {
  const path = pathOf(KINDS.claims, 'v1', claim);
  const { metadata } = (await client.find<V1PersistentVolumeClaim>(path)) ?? {};
  if (!metadata || metadata.uid !== claim.uid || metadata.annotations?.[GROUP_ANNOTATION] !== claim.group) return false;
  // With a resourceVersion the API server refuses the patch if anything has changed since that read.
  const { resourceVersion } = metadata;
  await client.call(path, {
    method: 'PATCH',
    body: { metadata: { resourceVersion, annotations: { [GROUP_ANNOTATION]: String(group) } } },
  });
  return true;
}
