import type { V1Pod } from '@kubernetes/client-node';
import { injectLabelOf } from './label.ts';
import { INJECT_LABEL } from './markers.ts';
import { isPlatformNamespace } from './openshift.ts';
import { CHANGE_POLICY_EFFECT, findingOn, type PodResult, type RowResult } from './result.ts';
import { applyTable } from './table.ts';
import { type Context, type PodContext, podContextOf } from './volumes.ts';

/** The fsGroup policy. It never denies. */
export function decidePod(pod: V1Pod, context: Context): PodResult {
  const label = injectLabelOf(pod.metadata, context);
  const exemption = exemptionOf(pod, label.value, context);
  if (exemption) return { outcome: 'opted-out', reason: exemption, findings: [], volumes: [] };

  const podContext = podContextOf(pod, label, context);
  const result = applyTable(podContext);
  return Object.assign(context.settings.mode === 'warn' ? announce(result, podContext) : result, {
    volumes: podContext.volumes,
  });
}

function exemptionOf(
  { metadata, spec }: V1Pod,
  label: string | undefined,
  { settings, namespace }: Context,
): string | undefined {
  if (settings.mode === 'off') return 'fsGroup.mode is off';
  if (isPlatformNamespace(namespace)) return "the namespace is OpenShift's own";
  if (label === 'never') return `the label ${INJECT_LABEL} is never`;
  if (spec?.os?.name === 'windows') return 'a Windows Pod may not have an fsGroup';
  return metadata?.annotations?.['kubernetes.io/config.mirror'] === undefined ? undefined : 'it is a mirror Pod';
}

/** Warn mode turns each change into a warning. */
function announce(result: RowResult, { affected }: PodContext): RowResult {
  const withPreview = (change: string): RowResult['findings'] => [
    findingOn(affected, 'would-inject', `Would set ${change}.`),
    ...result.findings,
  ];
  if (result.outcome === 'injected') {
    const { group, reason } = result;
    return { outcome: 'would-inject', group, reason, findings: withPreview(`fsGroup ${group}, ${reason}`) };
  }
  if (result.outcome !== 'kept') return result;
  const findings = result.addsChangePolicy ? withPreview(CHANGE_POLICY_EFFECT) : result.findings;
  return { ...result, findings, addsChangePolicy: false, grants: [] };
}
