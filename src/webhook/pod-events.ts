import type { V1Pod } from '@kubernetes/client-node';
import { validName } from '../common/names.ts';
import type { Event, ObjectReference } from '../kube/event-recorder.ts';
import type { Finding } from '../policy/finding.ts';
import type { VolumeFinding } from '../policy/fsgroup/result.ts';
import { isClaimVolume } from '../policy/fsgroup/volumes.ts';

export const EVENT_REASON = 'FsGroup';

export function eventMessage({ rule, message }: Finding): string {
  return `[${rule}] ${message}`;
}

/** A finding becomes an Event on each of its claims. With no stored claim, it goes on the Pod's controller. */
export function eventsFor(findings: readonly VolumeFinding[], pod: V1Pod, namespace: string): Event[] {
  return findings.flatMap((finding) => {
    const claims = finding.volumes.filter(isClaimVolume).map(({ claim: { name, uid } }) => {
      return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, namespace, uid };
    });
    const subjects = claims.length > 0 ? claims : controllerOf(pod, namespace);
    return subjects.map((subject) => ({ subject, reason: EVENT_REASON, message: eventMessage(finding) }));
  });
}

function controllerOf({ metadata }: V1Pod, namespace: string): ObjectReference[] {
  const owner = metadata?.ownerReferences?.find(({ controller }) => controller);
  if (!owner) return [];
  const { apiVersion, kind, name, uid } = owner;
  const isValid = [apiVersion, kind, name, uid].every((text) => validName(text) === text);
  return isValid ? [{ apiVersion, kind, name, namespace, uid }] : [];
}
