// The label that opts a Pod in or out, and the typos that people make with it.
import type { V1ObjectMeta } from '@kubernetes/client-node';
import { INJECT_LABEL } from './markers.ts';
import type { Context } from './volumes.ts';

export interface InjectLabel {
  value?: 'always' | 'new' | 'never';
  /** What is wrong with it, and what to do. */
  typo?: string;
}

/** The Pod's label, else its Namespace's. As in the webhook's selectors, only a valid label overrides a Namespace's `never`. */
export function injectLabelOf(
  metadata: V1ObjectMeta | undefined,
  { facts, namespace }: Pick<Context, 'facts' | 'namespace'>,
): InjectLabel {
  const own = read('the Pod', metadata?.labels?.[INJECT_LABEL], metadata?.annotations?.[INJECT_LABEL] !== undefined);
  if (own?.value) return own;
  const { inject, hasInjectAnnotation } = facts.namespace(namespace) ?? {};
  const inherited = read(`namespace ${namespace}`, inject, hasInjectAnnotation);
  return (inherited?.value === 'never' ? inherited : (own ?? inherited)) ?? {};
}

function read(owner: string, label: string | undefined, isAnnotation = false): InjectLabel | undefined {
  if (label === 'always' || label === 'new' || label === 'never') return { value: label };
  if (label !== undefined) {
    return {
      typo: `the label ${INJECT_LABEL} on ${owner} must be "always", "new" or "never". Correct it, or remove it`,
    };
  }
  if (!isAnnotation) return undefined;
  return { typo: `${INJECT_LABEL} on ${owner} is an annotation, and works only as a label. Move it to the labels` };
}
