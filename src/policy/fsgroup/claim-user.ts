// What is kept of a stored Pod.
import type { V1Pod } from '@kubernetes/client-node';
import { compact } from '../../common/shared.ts';
import { readContainers, writersIn } from './containers.ts';
import { type Grant, grantsOf, INJECT_LABEL, injectedGroupOf, REVIEW_ANNOTATION } from './markers.ts';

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

/** More is kept of the few Pods that are pending, since they may be due an Event. */
export interface PendingPod extends ClaimUser {
  uid: string | undefined;
  review: string | undefined;
  inject: string | undefined;
  /** The claims that it may be unable to write to, should its fsGroup not reach them. */
  countsOnGroup: readonly string[];
}

export function readClaimUser(pod: V1Pod): ClaimUser {
  const { metadata: { name = '', namespace = '', creationTimestamp = '' } = {}, spec, status } = pod;
  const volumes = spec?.volumes ?? [];
  const named = volumes.flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []);
  const ephemeral = volumes.flatMap((volume) => (volume.ephemeral ? ephemeralClaimName(name, volume.name) : []));
  return {
    name,
    namespace,
    // The client's types say Date, but plain JSON holds a string.
    createdAt: creationTimestamp as string,
    isPending: (status?.phase ?? 'Pending') === 'Pending',
    claims: compact([...new Set([...named, ...ephemeral])]),
    fsGroup: spec?.securityContext?.fsGroup,
    grants: compact(grantsOf(pod)),
    ownClaims: compact(injectedGroupOf(pod) === undefined ? [] : ephemeral),
  };
}

export function grantFor(claim: { uid: string | undefined }, { grants }: ClaimUser): Grant | undefined {
  return grants.find(({ uid }) => uid === claim.uid);
}

export function readPendingPod(pod: V1Pod): PendingPod {
  const { uid, labels, annotations } = pod.metadata ?? {};
  const [review, inject] = [annotations?.[REVIEW_ANNOTATION], labels?.[INJECT_LABEL]];
  return Object.assign(readClaimUser(pod), { uid, review, inject, countsOnGroup: compact(claimsCountingOnGroup(pod)) });
}

function claimsCountingOnGroup({ metadata, spec }: V1Pod): string[] {
  if (!spec?.volumes || spec.securityContext?.fsGroup === undefined) return [];
  const { mounts } = readContainers(spec);
  return spec.volumes.flatMap(({ name, persistentVolumeClaim: reference, ephemeral }) => {
    const writers = reference?.readOnly ? [] : writersIn(mounts.get(name) ?? []);
    const maySetOwner = writers.some(({ isInit, user }) => isInit && user !== 'non-root');
    if (maySetOwner || writers.every(({ user }) => user === 'root')) return [];
    return reference?.claimName ?? (ephemeral ? ephemeralClaimName(metadata?.name ?? '', name) : []);
  });
}

export function ephemeralClaimName(pod: string, volume: string): string {
  return `${pod}-${volume}`;
}
