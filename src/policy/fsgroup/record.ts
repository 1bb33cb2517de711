// What a claim's record should say, going by the Pods that are stored. The claim reconciler writes that.
import { type ClaimUser, grantFor } from './claim-user.ts';
import { parseGroup } from './markers.ts';
import type { Claim, VolumeFacts } from './model.ts';

/** A group that is the claim's, and that its annotation does not show yet. */
export interface DueRecord {
  group: number;
  /** If it replaces another group, the creation time of the Pod that brought it. */
  changedAt?: string;
}

export function dueRecordOf(claim: Claim, facts: VolumeFacts): DueRecord | undefined {
  const latest = latestGrantOf(claim, facts);
  if (claim.group === undefined) {
    const group = latest?.group ?? inheritedGroupOf(claim, facts);
    return group === undefined ? undefined : { group };
  }
  // A Pod replaces a group once, and only the one that it saw, so whatever the owner writes later stands.
  const isChange = latest?.replaces === claim.group && latest.createdAt > (claim.groupChangedAt ?? '');
  return isChange ? { group: latest.group, changedAt: latest.createdAt } : undefined;
}

/** The claim's group as its annotation has it, or is about to. */
export function groupOf(claim: Claim, facts: VolumeFacts): string | undefined {
  if (claim.group !== undefined) return claim.group;
  const owner = usersOf(claim, facts).find(({ ownClaims }) => ownClaims.includes(claim.name));
  return (dueRecordOf(claim, facts)?.group ?? owner?.fsGroup)?.toString();
}

/** The group that a clone's source has now. */
export function sourceGroupOf({ namespace, cloneOf }: Claim, facts: VolumeFacts): number | undefined {
  return cloneOf === undefined ? undefined : parseGroup(facts.claim(namespace, cloneOf)?.group);
}

/** A group that the source got after the copy, or a Pod that wrote to the copy without it, would call for a walk. */
function inheritedGroupOf(claim: Claim, facts: VolumeFacts): number | undefined {
  if (claim.cloneOf === undefined) return undefined;
  if (claim.volumeName === undefined) return sourceGroupOf(claim, facts);
  return usersOf(claim, facts).length === 0 ? facts.historyOf(claim)?.sourceGroup : undefined;
}

function latestGrantOf(
  claim: Claim,
  facts: VolumeFacts,
): { group: number; createdAt: string; replaces?: string } | undefined {
  let latest;
  for (const pod of usersOf(claim, facts)) {
    const [{ fsGroup: group, createdAt }, grant] = [pod, grantFor(claim, pod)];
    if (!grant || group === undefined) continue;
    // Creation times have whole seconds. Within one, a Pod that replaces a group came after that group.
    const isLater = !latest || createdAt > latest.createdAt || (createdAt === latest.createdAt && grant.replaces);
    if (isLater) latest = { group, createdAt, replaces: grant.replaces };
  }
  return latest;
}

function usersOf(claim: Claim, facts: VolumeFacts): ClaimUser[] {
  return [...facts.podsMounting(claim), ...(facts.historyOf(claim)?.users ?? [])];
}
