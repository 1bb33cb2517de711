// What is kept of a stored Pod.
import type { V1Pod } from '@kubernetes/client-node';
import { type Grant, grantsOf, injectedGroupOf } from './markers.ts';

export interface ClaimUser {
  name: string;
  namespace: string;
  /** In RFC 3339, so later times sort later. */
  createdAt: string;
  isPending: boolean;
  claims: readonly string[];
  fsGroup: number | undefined;
  grants: readonly Grant[];
  /** The claims of its ephemeral volumes, if it has paasgate's group. They are made later, so no grant names them. */
  ownClaims: readonly string[];
}

export function readClaimUser(pod: V1Pod): ClaimUser {
  const { metadata: { name = '', namespace = '', creationTimestamp = '' } = {}, spec, status } = pod;
  const volumes = spec?.volumes ?? [];
  const ephemeral = volumes.flatMap((volume) => (volume.ephemeral ? ephemeralClaimName(name, volume.name) : []));
  return {
    name,
    namespace,
    // The client's types say Date, but plain JSON holds a string.
    createdAt: creationTimestamp as string,
    isPending: (status?.phase ?? 'Pending') === 'Pending',
    claims: [...new Set([...volumes.flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []), ...ephemeral])],
    fsGroup: spec?.securityContext?.fsGroup,
    grants: grantsOf(pod),
    ownClaims: injectedGroupOf(pod) === undefined ? [] : ephemeral,
  };
}

export function ephemeralClaimName(pod: string, volume: string): string {
  return `${pod}-${volume}`;
}
