// The labels and annotations that steer paasgate, and those that it writes.
import type { V1Pod } from '@kubernetes/client-node';

/** On a claim, its group or `none`. On a Namespace, the group to choose there. On a StorageClass, `none`. */
export const GROUP_ANNOTATION = 'paasgate.io/fs-group';
export const HANDS_OFF = 'none';
/** On a claim: the creation time of the last Pod whose own fsGroup replaced the claim's group. */
export const CHANGED_ANNOTATION = 'paasgate.io/fs-group-changed';
/** On a claim that has a group. The hold selects claims by it, since no selector reads an annotation. */
export const HAS_GROUP_LABEL = 'paasgate.io/has-group';

export const INJECT_LABEL = 'paasgate.io/inject';
export const REASON_ANNOTATION = 'paasgate.io/fs-group-reason';
/** On a Pod with a claim that paasgate has answered for: the group that it injected, or one of the next two values. */
export const INJECTED_LABEL = 'paasgate.io/injected-group';
export const NOT_INJECTED = 'none';
/** The Pod's own fsGroup is to be recorded in place of another. */
export const OWN_GROUP = 'own';
/** On a Pod, its grants: `uid` or `uid=replaces`, with commas between them. */
export const GRANTS_ANNOTATION = 'paasgate.io/fs-group-claims';

/** On a Pod that was warned: the uid of its review, by which the stored Pod gets the warnings as Events. */
export const REVIEW_ANNOTATION = 'paasgate.io/fs-group-review';

export const MAX_GROUP = 2 ** 31 - 1;

/** A claim on which a Pod's fsGroup is to be recorded. The uid keeps it from a later claim of the same name. */
export interface Grant {
  uid: string;
  /** The group that the claim had at the review, if the Pod's own is another. */
  replaces?: string;
}

export function parseGroup(text = ''): number | undefined {
  return /^\d{1,10}$/.test(text) && Number(text) <= MAX_GROUP ? Number(text) : undefined;
}

/** The Pod's fsGroup, if paasgate put it there. */
export function injectedGroupOf({ metadata, spec }: V1Pod): number | undefined {
  const group = spec?.securityContext?.fsGroup;
  return metadata?.labels?.[INJECTED_LABEL] === String(group) ? group : undefined;
}

export function formatGrants(grants: readonly Grant[]): string {
  return grants.map(({ uid, replaces }) => (replaces === undefined ? uid : `${uid}=${replaces}`)).join();
}

/** None if the Pod's fsGroup is no longer the one that paasgate saw. */
export function grantsOf(pod: V1Pod): Grant[] {
  const { labels, annotations } = pod.metadata ?? {};
  const text = annotations?.[GRANTS_ANNOTATION];
  if (!text || (labels?.[INJECTED_LABEL] !== OWN_GROUP && injectedGroupOf(pod) === undefined)) return [];
  return text.split(',').map((grant) => {
    const [uid = '', replaces] = grant.split('=');
    return { uid, replaces };
  });
}
