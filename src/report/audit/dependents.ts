// The workloads that would lose their group if paasgate were gone.
import { shellWord } from '../../common/text.ts';
import { GROUP_ANNOTATION } from '../../policy/fsgroup/markers.ts';
import { templatePathOf } from '../../policy/fsgroup/templates.ts';
import { describeObject, type ObjectName } from '../finding.ts';
import { WORKLOADS } from '../workloads.ts';

export interface Dependent {
  object: ObjectName;
  /** How many of its Pods have a group from paasgate now. */
  pods: number;
  fsGroups: number[];
  /** A merge patch that pins the group. */
  patch?: object;
  command?: string;
  /** What to do where there is no command. */
  advice?: string;
}

interface Tally {
  object: ObjectName;
  pods: number;
  groups: Set<number>;
  changePolicy?: string;
  /** One of its Pods has no group, on a volume that a group would change. */
  isPartial: boolean;
}

/** The API server refuses to change their Pod template. */
const IMMUTABLE = ['Pod', 'Job'];

export class Dependents {
  private readonly tallies = new Map<string, Tally>();

  add(object: ObjectName, group: number, changePolicy: string | undefined, pods = 1): void {
    const tally = this.tallyOf(object);
    tally.pods += pods;
    tally.groups.add(group);
    tally.changePolicy ??= changePolicy;
  }

  addWithoutGroup(object: ObjectName): void {
    this.tallyOf(object).isPartial = true;
  }

  has(kind: string): boolean {
    return [...this.tallies.values()].some(({ object }) => object.kind === kind);
  }

  /** Counts what is known of a ReplicaSet or Job towards the Deployment or CronJob above it. */
  move(from: ObjectName, to: ObjectName): void {
    const tally = this.tallies.get(describeObject(from));
    if (!tally) return;
    this.remove(from);
    const target = this.tallyOf(to);
    target.pods += tally.pods;
    target.changePolicy ??= tally.changePolicy;
    target.isPartial ||= tally.isPartial;
    for (const group of tally.groups) target.groups.add(group);
  }

  remove(object: ObjectName): void {
    this.tallies.delete(describeObject(object));
  }

  list(): Dependent[] {
    return [...this.tallies]
      .filter(([, { groups }]) => groups.size > 0)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, tally]) => ({ object: tally.object, pods: tally.pods, fsGroups: [...tally.groups], ...pinning(tally) }));
  }

  private tallyOf(object: ObjectName): Tally {
    const key = describeObject(object);
    const tally = this.tallies.get(key) ?? { object, pods: 0, groups: new Set(), isPartial: false };
    this.tallies.set(key, tally);
    return tally;
  }
}

function pinning({ object, groups, changePolicy, isPartial }: Tally): Pick<Dependent, 'patch' | 'command' | 'advice'> {
  const [fsGroup, ...others] = groups;
  if (others.length > 0 || isPartial) {
    const advice = `Its Pods differ in their group, so pinning one would change the files of the others. Give all its claims the same ${GROUP_ANNOTATION} annotation first.`;
    return { advice };
  }
  const securityContext = { fsGroup, fsGroupChangePolicy: changePolicy ?? 'OnRootMismatch' };
  const { kind, namespace = '', name } = object;
  const template = WORKLOADS.has(kind) ? templatePathOf(kind) : undefined;
  const patch = template?.reduceRight<object>((inner, key) => ({ [key]: inner }), { spec: { securityContext } });
  if (!patch || IMMUTABLE.includes(kind)) {
    const advice = `Where its Pods are defined, add to spec.securityContext: ${JSON.stringify(securityContext)}`;
    return { patch, advice };
  }
  // The name is quoted for the shell, since an ownerReference can hold any text.
  const command = `kubectl -n ${namespace} patch ${kind.toLowerCase()}/${shellWord(name)} --type merge -p ${shellWord(JSON.stringify(patch))}`;
  return { patch, command };
}
