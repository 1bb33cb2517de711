import type { Informer } from '../kube/informer.ts';
import type { Named, StoreEvent } from '../kube/store.ts';
import { type ClaimUser, grantFor } from '../policy/fsgroup/claim-user.ts';
import type { Claim, ClaimHistory } from '../policy/fsgroup/model.ts';
import { sourceGroupOf } from '../policy/fsgroup/record.ts';
import type { Inventory } from './inventory.ts';

interface Entry extends ClaimHistory {
  isBound: boolean;
  users: ClaimUser[];
}

/**
 * Who has had each claim that has no group yet. Every Pod begins as Pending, and none starts on an unbound claim. So a
 * watch on pending Pods that has run without a gap since before a claim was bound has seen all of that claim's users.
 * This is the one thing that lives only in memory, and losing it can only make a claim count as not new.
 */
export class ClaimHistories {
  private readonly byUid = new Map<string | undefined, Entry>();

  constructor(private readonly inventory: Inventory) {}

  of({ uid, volumeName }: Claim): ClaimHistory | undefined {
    const entry = this.byUid.get(uid);
    // If the claim is bound and the watch has not told of that yet, nothing shows when it happened.
    return entry && (entry.isBound || volumeName === undefined) ? entry : undefined;
  }

  follow(claims: Informer<Named>, pendingPods: Informer<Named>): void {
    const { stores } = this.inventory;
    stores.claims.subscribe((event) => this.noteClaim(event, claims.isCurrent));
    stores.pendingPods.subscribe(({ type, item }) => type === 'deleted' && this.noteUser(item));
    pendingPods.onList(() => {
      for (const [uid, { isBound }] of this.byUid) if (isBound) this.byUid.delete(uid);
    });
  }

  /** `isNews` is false for a change that a list or a replay brings, which may be long past. */
  private noteClaim(event: StoreEvent<Claim>, isNews: boolean): void {
    const { item: claim } = event;
    const before = event.type === 'modified' ? event.old : undefined;
    if (before && before.uid !== claim.uid) this.byUid.delete(before.uid);
    const isBound = claim.volumeName !== undefined;
    const wasBound = before?.uid === claim.uid && before?.volumeName !== undefined;
    if (event.type === 'deleted' || claim.group !== undefined || (isBound && !wasBound && !isNews)) {
      this.byUid.delete(claim.uid);
    } else if (!wasBound) {
      const users = this.byUid.get(claim.uid)?.users ?? [];
      this.byUid.set(claim.uid, { isBound, users, sourceGroup: sourceGroupOf(claim, this.inventory) });
    }
  }

  private noteUser(pod: ClaimUser): void {
    for (const claim of pod.claims.flatMap((name) => this.inventory.claim(pod.namespace, name) ?? [])) {
      const users = this.byUid.get(claim.uid)?.users;
      if (users?.every((other) => !grantFor(claim, other) !== !grantFor(claim, pod))) users.push(pod);
    }
  }
}
