import { type Finding, type RuleId, warning } from '../finding.ts';
import type { Grant } from './markers.ts';
import type { Claim } from './model.ts';
import { type DataVolume, isAffected, isClaimVolume, lacksGroup } from './volumes.ts';

/** The outcomes that withhold a group with a warning of the same name. */
export type Refusal =
  | 'claim-missing'
  | 'unknown-user'
  | 'token-access'
  | 'private-files'
  | 'existing-data'
  | 'group-conflict'
  | 'invalid-group'
  | 'invalid-label';

/** Its message holds only paasgate's own words and validated names, since it becomes an Event too. */
export interface VolumeFinding extends Finding {
  volumes: readonly DataVolume[];
}

interface Explained {
  reason: string;
  findings: readonly VolumeFinding[];
}

interface Injected extends Explained {
  outcome: 'injected';
  group: number;
  addsChangePolicy: boolean;
  grants: readonly Grant[];
}

/** The Pod has a group of its own. */
interface Kept extends Explained {
  outcome: 'kept';
  addsChangePolicy: boolean;
  grants: readonly Grant[];
}

/** In warn mode, in place of `injected`. */
interface WouldInject extends Explained {
  outcome: 'would-inject';
  group: number;
}

interface LeftAlone extends Explained {
  outcome: Refusal | 'opted-out' | 'no-affected-volume' | 'not-needed' | 'may-run-as-root' | 'sets-owner' | 'unchecked';
}

/** What a row of the decision table gives. */
export type RowResult = Injected | Kept | WouldInject | LeftAlone;
export type PodResult = RowResult & { volumes: readonly DataVolume[] };
export type PodOutcome = RowResult['outcome'];

/** What OnRootMismatch means to a Pod with its own group. */
export const CHANGE_POLICY_EFFECT =
  'fsGroupChangePolicy OnRootMismatch, so kubelet no longer repairs the group and mode of all files at each start. If the workload counts on that, set fsGroupChangePolicy to Always';

export const NO_GROUP = 'No fsGroup was set';

export function findingOn(volumes: readonly DataVolume[], rule: RuleId, message: string): VolumeFinding {
  const [first] = volumes;
  return { ...warning(rule, message, first ? ['spec', 'volumes', first.index] : ['spec']), volumes };
}

/** No group, for one problem that concerns all of `volumes`. */
export function withheld(outcome: Refusal, problem: string, volumes: readonly DataVolume[]): RowResult {
  return { outcome, reason: problem, findings: [findingOn(volumes, outcome, `${NO_GROUP}: ${problem}`)] };
}

/** No group, with a problem for each of `volumes`, if there are any. */
export function refusal(
  outcome: Refusal,
  volumes: DataVolume[],
  problemOf: (volume: DataVolume) => string,
): RowResult | undefined {
  const results = volumes.map((volume) => withheld(outcome, problemOf(volume), [volume]));
  return results[0] && { ...results[0], findings: results.flatMap(({ findings }) => findings) };
}

/** The group that paasgate gives the Pod, or in warn mode would. */
export function groupGiven(result: RowResult): number | undefined {
  return 'group' in result ? result.group : undefined;
}

export function addsChangePolicy(result: RowResult): boolean {
  return 'addsChangePolicy' in result && result.addsChangePolicy;
}

/** The claims that would get their first group, which cannot be undone. */
export function firstGroupClaims(result: PodResult): Claim[] {
  const volumes = result.outcome === 'injected' ? result.volumes.filter(lacksGroup) : [];
  return volumes.flatMap((volume) => (isClaimVolume(volume) && isAffected(volume) ? volume.claim : []));
}
