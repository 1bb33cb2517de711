// On OpenShift a SecurityContextConstraint (SCC) fills in a Pod's user and fsGroup before any webhook is called.
import type { V1Container, V1Pod, V1PodSpec } from '@kubernetes/client-node';
import { allContainers } from './containers.ts';
import { parseGroup } from './markers.ts';

/** The ids that OpenShift has given to a namespace. */
export interface OpenShiftIds {
  group: number;
  firstUser: number;
  lastUser: number;
}

/** The stock SCCs that set an fsGroup. anyuid, nonroot and privileged set none. */
const GROUP_SETTING_SCC = /^(restricted|hostnetwork|hostaccess|nested-container)(-v\d+)?$/;

/** As in the webhook's match conditions, which see only the name. */
export function isPlatformNamespace(name: string): boolean {
  return name === 'openshift' || name.startsWith('openshift-');
}

export function readOpenShiftIds(annotations: Readonly<Record<string, string>>): OpenShiftIds | undefined {
  const users = rangeOf(annotations['openshift.io/sa.scc.uid-range']);
  const groups = rangeOf(annotations['openshift.io/sa.scc.supplemental-groups']) ?? users;
  if (!groups) return undefined;
  const [firstUser, lastUser] = users ?? groups;
  return { group: groups[0], firstUser, lastUser };
}

/** Written as start/size or start-end; the first of several counts. */
function rangeOf(text = ''): [number, number] | undefined {
  const [, start, separator, end] = /^(\d+)([-/])(\d+)/.exec(text) ?? [];
  const first = parseGroup(start);
  return first === undefined ? undefined : [first, separator === '/' ? first + Number(end) - 1 : Number(end)];
}

/** The Pod that a webhook will see, if its service account may use no SCC that it does not need. */
export function withSccDefaults(pod: V1Pod, ids: OpenShiftIds | undefined): V1Pod {
  const { metadata, spec } = pod;
  if (!ids || !spec || spec.securityContext?.fsGroup !== undefined) return pod;
  const required = metadata?.annotations?.['openshift.io/required-scc'];
  if (required === undefined ? needsWiderScc(spec, ids) : !GROUP_SETTING_SCC.test(required)) return pod;
  const securityContext = { runAsUser: ids.firstUser, ...spec.securityContext, fsGroup: ids.group };
  return { ...pod, spec: { ...spec, securityContext } };
}

function needsWiderScc(spec: V1PodSpec, { firstUser, lastUser }: OpenShiftIds): boolean {
  const isRestricted = ({ securityContext }: V1Container): boolean => {
    const user = securityContext?.runAsUser ?? spec.securityContext?.runAsUser ?? firstUser;
    return !securityContext?.privileged && user >= firstUser && user <= lastUser;
  };
  return !allContainers(spec).every(isRestricted) || (spec.volumes ?? []).some(({ hostPath }) => hostPath);
}
