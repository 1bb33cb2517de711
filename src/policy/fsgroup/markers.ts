// The labels and annotations that steer paasgate, and those that it leaves behind. Claims store the first for good.
import type { V1Pod } from '@kubernetes/client-node';

export const GROUP_ANNOTATION = 'paasgate.io/fs-group';
export const HANDS_OFF = 'none';
export const REASON_ANNOTATION = 'paasgate.io/fs-group-reason';
export const INJECT_LABEL = 'paasgate.io/inject';

export const MAX_GROUP = 2 ** 31 - 1;

export function parseGroup(text: string): number | undefined {
  return /^\d{1,10}$/.test(text) && Number(text) <= MAX_GROUP ? Number(text) : undefined;
}

export function injectedReason(group: number, origin = ''): string {
  return `injected: fsGroup ${group}, ${origin}`;
}

/** The Pod's fsGroup, if paasgate put it there. */
export function injectedGroupOf({ metadata, spec }: V1Pod): number | undefined {
  const group = spec?.securityContext?.fsGroup;
  if (group === undefined) return undefined;
  return metadata?.annotations?.[REASON_ANNOTATION]?.startsWith(injectedReason(group)) ? group : undefined;
}
