import type { Asker } from '../cache/live-reader.ts';
import { messageOf } from '../common/errors.ts';
import { groupOf } from '../policy/fsgroup/record.ts';
import { firstGroupClaims, groupGiven, type PodResult } from '../policy/fsgroup/result.ts';
import type { Services } from './services.ts';

/** A Pod that is not stored by then was probably rejected. A rival waits no longer than this. */
const RESERVED_SECONDS = 3;
/** Time to answer with the group, if the reservation does not come about. */
const ANSWER_MS = 200;

/**
 * Gives first Pods that meet on one claim one group, also on two replicas. False if another group is reserved: the
 * caller then waits for that Pod to be stored, and never takes its group on trust, since a review may be made up.
 */
export async function reserveFirstGroup(result: PodResult, asker: Asker, services: Services): Promise<boolean> {
  const { cache, live, reservations, log } = services;
  const holder = String(groupGiven(result));
  const hurried = { ...asker, deadline: asker.deadline - ANSWER_MS };
  // In one order, so that two Pods cannot each hold a claim that the other waits for.
  const claims = firstGroupClaims(result).sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const claim of claims) {
    const wanted = { name: `fs-group-${claim.uid ?? ''}`, holder, seconds: RESERVED_SECONDS };
    try {
      const holding = await live.call(hurried, 'reserve a group', (signal) => reservations.take(wanted, signal));
      if (holding.holder !== holder) return false;
    } catch (error) {
      // A Pod without its group is sure to fail, and a rival with another group is rare.
      log.warn({ namespace: claim.namespace, cause: messageOf(error) }, 'cannot reserve a group');
    }
  }
  // A rival's reservation may have come and gone since the claims were read.
  return claims.every((claim) => (groupOf(claim, cache.inventory) ?? holder) === holder);
}
