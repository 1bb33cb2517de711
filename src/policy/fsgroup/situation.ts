import type { V1Pod, V1PodSpec } from '@kubernetes/client-node';
import type { RuleId } from '../finding.ts';
import type { Mount } from './containers.ts';
import type { InjectLabel } from './label.ts';
import type { Claim } from './model.ts';
import type { Context, DataVolume } from './volumes.ts';

/** A Pod with its volumes looked up: what each row of the decision table sees. */
export interface Situation extends Context {
  pod: V1Pod;
  spec: V1PodSpec;
  mounts: Map<string, Mount[]>;
  volumes: DataVolume[];
  /** The volumes that fsGroup would or might reach. */
  affected: DataVolume[];
  /** Those of them whose claim carries a group. */
  numbered: DataVolume[];
  label: InjectLabel;
}

export interface Concern {
  rule: RuleId;
  /** Holds only paasgate's own words and validated names, since it becomes an Event too. */
  message: string;
  /** What it is about. */
  volumes: readonly DataVolume[];
}

/** A group to write on a claim. `claim.group` is what it must still say by then. */
export interface GroupRecord {
  claim: Claim;
  group: number;
}

/** What a row of the decision table rules. */
export interface Ruling {
  outcome:
    | 'opted-out'
    | 'kept'
    | 'claim-missing'
    | 'no-affected-volume'
    | 'may-run-as-root'
    | 'private-files'
    | 'existing-data'
    | 'group-conflict'
    | 'invalid-group'
    | 'invalid-label'
    | 'injected';
  reason: string;
  concerns?: Concern[];
  /** The group to inject. */
  group?: number;
  addsChangePolicy?: boolean;
  records?: GroupRecord[];
}

export function recordsFor(volumes: readonly DataVolume[], group: number): GroupRecord[] {
  const claims = new Set(volumes.flatMap(({ kind, claim }) => (kind === 'claim' && claim ? claim : [])));
  return [...claims].map((claim) => ({ claim, group }));
}
