// The Pods that a workload will make, as the webhook will see them.
import type { V1PersistentVolumeClaim, V1Pod, V1StatefulSetSpec } from '@kubernetes/client-node';
import { type Finding, warning } from '../finding.ts';
import { INJECT_LABEL } from './markers.ts';
import { withSccDefaults } from './openshift.ts';
import type { Context } from './volumes.ts';

export interface Workload {
  kind: string;
  name: string;
  namespace: string;
  spec?: Partial<V1StatefulSetSpec>;
  template: V1Pod;
}

/** A Pod that a workload will make. */
export interface PlannedPod {
  pod: V1Pod;
  /** Set for a StatefulSet with claim templates, whose Pods can differ. */
  name?: string;
  /** The claims of its volumes 0, 1 and so on, as the StatefulSet would make them. */
  claims: V1PersistentVolumeClaim[];
}

/** Where a workload has its Pod template. */
export function templatePathOf(kind: string): readonly string[] {
  if (kind === 'Pod') return [];
  return kind === 'CronJob' ? ['spec', 'jobTemplate', 'spec', 'template'] : ['spec', 'template'];
}

/** As the controller does: the claims come first, and replace the template's volumes of the same name. */
export function statefulPod({ name: owner, namespace, spec, template }: Workload, ordinal: number): PlannedPod {
  const name = `${owner}-${ordinal}`;
  const templates = spec?.volumeClaimTemplates ?? [];
  const claimNameOf = ({ metadata }: V1PersistentVolumeClaim): string => `${metadata?.name ?? ''}-${name}`;
  const claims = templates.map((claim) => ({
    metadata: { ...claim.metadata, namespace, name: claimNameOf(claim) },
    spec: claim.spec,
  }));
  const added = templates.map((claim) => ({
    name: claim.metadata?.name ?? '',
    persistentVolumeClaim: { claimName: claimNameOf(claim) },
  }));
  const replaced = new Set(added.map((volume) => volume.name));
  const volumes = [...added, ...(template.spec?.volumes ?? []).filter((volume) => !replaced.has(volume.name))];
  const metadata = { ...template.metadata, name };
  return { name, claims, pod: { metadata, spec: { containers: [], ...template.spec, volumes } } };
}

/** Adds what admission does before it calls a webhook. Returns the arguments of `decidePod`. */
export function asAdmitted(pod: V1Pod, context: Context): [V1Pod, Context] {
  const ids = context.facts.namespace(context.namespace)?.openShift;
  return [withSccDefaults(pod, ids), { ...context, getsToken: pod.spec?.automountServiceAccountToken !== false }];
}

/** The Pods do not show this mistake. */
export function labelBesideTemplate(kind: string, { metadata }: Pick<V1Pod, 'metadata'>, template: V1Pod): Finding[] {
  if (metadata?.labels?.[INJECT_LABEL] === undefined || template.metadata?.labels?.[INJECT_LABEL] !== undefined)
    return [];
  const message = `The label ${INJECT_LABEL} has no effect on a ${kind}. Move it to ${templatePathOf(kind).join('.')}.metadata.labels.`;
  return [warning('invalid-label', message, ['metadata', 'labels', INJECT_LABEL])];
}
