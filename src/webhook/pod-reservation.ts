import type { V1Pod } from '@kubernetes/client-node';
import { KINDS } from '../cache/kinds.ts';
import type { Asker } from '../kube/fair-queue.ts';
import type { Holding } from '../kube/reservations.ts';
import { list } from '../kube/resource.ts';
import { grantFor, readClaimUser } from '../policy/fsgroup/claim-user.ts';
import type { Claim } from '../policy/fsgroup/model.ts';
import { groupOf } from '../policy/fsgroup/record.ts';
import { firstGroupClaims, groupGiven, type PodResult } from '../policy/fsgroup/result.ts';
import type { Services } from './services.ts';

/** A Pod that is not stored by then was probably rejected. A rival's review can wait this long and still answer. */
const RESERVED_SECONDS = 5;

/**
 * Gives first Pods that meet on one claim one group, also on two replicas. False if another group is reserved: the
 * caller then waits for that Pod to be stored, and never takes its group on trust, since a review may be made up.
 */
export async function reserveFirstGroup(result: PodResult, asker: Asker, services: Services): Promise<boolean> {
  const group = String(groupGiven(result));
  // In one order, so that two Pods cannot each hold a claim that the other waits for.
  const claims = firstGroupClaims(result).sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const claim of claims) if (!(await reserve(claim, group, asker, services))) return false;
  // The owner, or a Pod with its own group, may have come first since the claims were read.
  return claims.every((claim) => (groupOf(claim, services.cache.inventory) ?? group) === group);
}

async function reserve(claim: Claim, group: string, asker: Asker, services: Services): Promise<boolean> {
  const wanted = { name: `fs-group-${claim.uid ?? ''}`, holder: group, seconds: RESERVED_SECONDS };
  const take = (replaces?: Holding): Promise<Holding> =>
    services.live.call(asker, 'reserve a group', (signal) =>
      services.reservations.take({ ...wanted, replaces }, signal),
    );
  let holding = await take();
  const hasLapsed = holding.holder !== group && holding.expiresAt <= Date.now();
  if (hasLapsed && !(await isGranted(claim, asker, services))) holding = await take(holding);
  return holding.holder === group;
}

/** Whether a stored Pod has given the claim a group. It reads live, since a watch can lag for longer than a reservation. */
async function isGranted(claim: Claim, asker: Asker, { live, client }: Services): Promise<boolean> {
  let isFound = false;
  await live.call(asker, 'read pods from the API server', (signal) =>
    list(client, KINDS.groupedPods, { namespace: claim.namespace, signal }, (pods: V1Pod[]) => {
      isFound ||= pods.some((pod) => grantFor(claim, readClaimUser(pod)));
    }),
  );
  return isFound;
}
