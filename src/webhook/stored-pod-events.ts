import { LRUCache } from 'lru-cache';
import type { Finding } from '../policy/finding.ts';
import type { PendingPod } from '../policy/fsgroup/claim-user.ts';
import { ignoredAfterAll } from '../policy/fsgroup/ignored.ts';
import type { Claim } from '../policy/fsgroup/model.ts';
import type { FsGroupSettings } from '../policy/fsgroup/settings.ts';
import { keyOf } from '../kube/store.ts';
import { EVENT_REASON, eventMessage } from './pod-events.ts';
import type { AdmissionRequest } from './review.schema.ts';
import type { Services } from './services.ts';

const MAX_EVENTS_PER_POD = 3;
/** In characters. Reviews whose Pod is never stored must not add up. */
const MAX_WAITING_SIZE = 2 ** 20;

/**
 * Writes the Events that `kubectl describe pod` shows. They need the Pod's uid, which it gets after its review. Their
 * text is kept here until then, and is never taken from the Pod, where a tenant could have put it.
 */
export class StoredPodEvents {
  private readonly waiting = new LRUCache<string, string[]>({
    maxSize: MAX_WAITING_SIZE,
    sizeCalculation: (messages, key) => key.length + messages.join().length,
  });

  constructor(
    private readonly settings: FsGroupSettings,
    private readonly services: Pick<Services, 'cache' | 'events'>,
  ) {
    const { pendingPods, claims, volumes } = services.cache.inventory.stores;
    pendingPods.subscribe(({ type, item }) => type === 'added' && this.noteStored(item));
    claims.subscribe(({ type, item }) => type === 'modified' && this.noteStorage(item));
    volumes.subscribe(({ type, item }) => type === 'added' && this.noteStorage(claims.get(item.claim ?? '')));
  }

  expect({ namespace = '', uid, dryRun }: AdmissionRequest, findings: readonly Finding[]): void {
    if (!dryRun) this.waiting.set(`${namespace}/${uid}`, findings.slice(0, MAX_EVENTS_PER_POD).map(eventMessage));
  }

  private noteStored(pod: PendingPod): void {
    if (pod.review === undefined) {
      for (const name of pod.countsOnGroup) this.check(pod, this.services.cache.inventory.claim(pod.namespace, name));
      return;
    }
    const key = `${pod.namespace}/${pod.review}`;
    for (const message of this.waiting.get(key) ?? []) this.emit(pod, message);
    this.waiting.delete(key);
  }

  private noteStorage(claim: Claim | undefined): void {
    const { pendingPods } = this.services.cache.inventory.stores;
    for (const pod of claim ? pendingPods.find(keyOf(claim)) : []) this.check(pod, claim);
  }

  private check(pod: PendingPod, claim: Claim | undefined): void {
    const finding =
      claim && ignoredAfterAll(pod, claim, { facts: this.services.cache.inventory, settings: this.settings });
    if (finding) this.emit(pod, eventMessage(finding));
  }

  private emit({ name, namespace, uid }: PendingPod, message: string): void {
    const { cache, events } = this.services;
    const subject = { apiVersion: 'v1', kind: 'Pod', name, namespace, uid };
    events.emit(cache.tenantOf(namespace), { subject, reason: EVENT_REASON, message, isOnce: true });
  }
}
