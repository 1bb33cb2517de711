// Which group a Pod gets.
import { listOf } from '../../common/text.ts';
import { GROUP_ANNOTATION, MAX_GROUP, parseGroup } from './markers.ts';
import type { Situation } from './situation.ts';
import type { DataVolume } from './volumes.ts';

/** A user namespace maps this many groups. */
const MAX_MAPPED_GROUP = 65535;

export interface Choice {
  group: number;
  /** A phrase such as "as recorded on claim data". */
  origin: string;
}

export interface Impasse {
  outcome: 'group-conflict' | 'invalid-group';
  problem: string;
}

export function chooseGroup(situation: Situation): Choice | Impasse {
  const choice = groupOfClaims(situation) ??
    groupOfNamespace(situation) ??
    groupOfContainers(situation) ?? {
      group: situation.settings.default,
      origin: "the cluster's default",
    };
  if ('problem' in choice || situation.spec.hostUsers !== false || choice.group <= MAX_MAPPED_GROUP) return choice;
  const problem = `with hostUsers: false a group must be at most ${MAX_MAPPED_GROUP}, and it would be ${choice.group}, ${choice.origin}. Set securityContext.fsGroup in the Pod`;
  return { outcome: 'invalid-group', problem };
}

function groupOfClaims({ affected, facts }: Situation): Choice | Impasse | undefined {
  const firstWith = new Map<number, DataVolume>();
  const note = (group: number | undefined, volume: DataVolume): void => {
    if (group !== undefined && !firstWith.has(group)) firstWith.set(group, volume);
  };
  for (const volume of affected) {
    const { claim, kind } = volume;
    if (claim?.group !== undefined) {
      const group = parseGroup(claim.group);
      if (group === undefined) return notANumber(volume.label, ' or "none"');
      note(group, volume);
    } else if (claim && kind === 'claim') {
      // A Pod that came a moment earlier has its group, and the record is on its way.
      for (const { injectedGroup } of facts.podsMounting(claim)) note(injectedGroup, volume);
    }
  }
  if (firstWith.size > 1) {
    const groups = [...firstWith].map(([group, { label }]) => `${label} has ${group}`);
    const problem = `a Pod has one group, but ${listOf(groups, 4)}. Give them the same ${GROUP_ANNOTATION} annotation, or set securityContext.fsGroup in the Pod`;
    return { outcome: 'group-conflict', problem };
  }
  const [only] = firstWith;
  return only && { group: only[0], origin: `the group of ${only[1].label}` };
}

function groupOfNamespace({ namespace, facts }: Situation): Choice | Impasse | undefined {
  const { group: annotation, openShiftGroup } = facts.namespace(namespace) ?? {};
  if (annotation !== undefined) {
    const group = parseGroup(annotation);
    return group === undefined ? notANumber(`namespace ${namespace}`) : { group, origin: "the namespace's group" };
  }
  return openShiftGroup === undefined
    ? undefined
    : { group: openShiftGroup, origin: "OpenShift's group for the namespace" };
}

/** With this group the Pod keeps its access when paasgate is gone. */
function groupOfContainers({ affected }: Situation): Choice | undefined {
  const [group, ...others] = new Set(affected.flatMap(({ mounts }) => mounts.map(({ runAsGroup }) => runAsGroup)));
  const isUsable = group !== undefined && group > 0 && group <= MAX_GROUP && others.length === 0;
  return isUsable ? { group, origin: "the containers' runAsGroup" } : undefined;
}

function notANumber(owner: string, alternative = ''): Impasse {
  const problem = `the annotation ${GROUP_ANNOTATION} on ${owner} must be a number from 0 to ${MAX_GROUP}${alternative}. Correct it`;
  return { outcome: 'invalid-group', problem };
}
