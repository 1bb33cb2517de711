// Which group a Pod gets.
import { listOf } from '../../common/text.ts';
import { GROUP_ANNOTATION, MAX_GROUP, parseGroup } from './markers.ts';
import type { DataVolume, PodContext } from './volumes.ts';

/** A user namespace maps this many groups. */
const MAX_MAPPED_GROUP = 65535;

export const OPENSHIFT_ORIGIN = "OpenShift's group for the namespace";

export interface Choice {
  group: number;
  /** A phrase such as "the group of claim data". */
  origin: string;
}

export interface NoChoice {
  outcome: 'group-conflict' | 'invalid-group';
  problem: string;
}

export function chooseGroup(context: PodContext): Choice | NoChoice {
  const choice = groupOfClaims(context) ??
    groupOfNamespace(context) ??
    groupOfContainers(context) ?? {
      group: context.settings.default,
      origin: "the cluster's default",
    };
  if ('problem' in choice || context.spec.hostUsers !== false || choice.group <= MAX_MAPPED_GROUP) return choice;
  const problem = `with hostUsers: false a group must be at most ${MAX_MAPPED_GROUP}, and it would be ${choice.group}, ${choice.origin}. Set a lower securityContext.fsGroup, then recreate the Pod`;
  return { outcome: 'invalid-group', problem };
}

function groupOfClaims({ affected }: PodContext): Choice | NoChoice | undefined {
  const firstWith = new Map<number, DataVolume>();
  for (const volume of affected) {
    if (volume.group === undefined) continue;
    const group = parseGroup(volume.group);
    if (group === undefined) return notANumber(volume.label, ' or "none"');
    if (!firstWith.has(group)) firstWith.set(group, volume);
  }
  if (firstWith.size > 1) {
    const groups = [...firstWith].map(([group, { label }]) => `${label} has ${group}`);
    const problem = `a Pod has one group, but ${listOf(groups, 4)}. Give them the same ${GROUP_ANNOTATION} annotation or set securityContext.fsGroup, then recreate the Pod`;
    return { outcome: 'group-conflict', problem };
  }
  const [only] = firstWith;
  return only && { group: only[0], origin: `the group of ${only[1].label}` };
}

function groupOfNamespace({ namespace, facts }: PodContext): Choice | NoChoice | undefined {
  const { group: annotation, openShift } = facts.namespace(namespace) ?? {};
  if (annotation !== undefined) {
    const group = parseGroup(annotation);
    return group === undefined ? notANumber(`namespace ${namespace}`) : { group, origin: "the namespace's group" };
  }
  return openShift && { group: openShift.group, origin: OPENSHIFT_ORIGIN };
}

/** With this group the Pod keeps its access when paasgate is gone. */
function groupOfContainers({ affected }: PodContext): Choice | undefined {
  const [group, ...others] = new Set(affected.flatMap(({ mounts }) => mounts.map((it) => it.container.runAsGroup)));
  const isUsable = group !== undefined && group > 0 && group <= MAX_GROUP && others.length === 0;
  return isUsable ? { group, origin: "the containers' runAsGroup" } : undefined;
}

function notANumber(owner: string, alternative = ''): NoChoice {
  const problem = `the annotation ${GROUP_ANNOTATION} on ${owner} must be a number from 0 to ${MAX_GROUP}${alternative}. Correct it, then recreate the Pod`;
  return { outcome: 'invalid-group', problem };
}
