import type { Quantities } from './objects.schema.ts';

/** An entry of a LimitRange. */
export type Limit = { type: string } & Partial<
  Record<'default' | 'defaultRequest' | 'min' | 'max' | 'maxLimitRequestRatio', Quantities>
>;

/** What `paasgate controller` gives to every namespace. */
export interface NamespaceSettings {
  labels: Readonly<Record<string, string>>;
  annotations: Readonly<Record<string, string>>;
  limitRange: { limits: readonly Limit[] };
  /** The spec of each, by its name. */
  networkPolicies: Readonly<Record<string, object>>;
}

const POD_SECURITY = {
  'pod-security.kubernetes.io/enforce': 'baseline',
  'pod-security.kubernetes.io/warn': 'restricted',
};

export function withNamespaceDefaults(given: Partial<NamespaceSettings> = {}): NamespaceSettings {
  const { labels, annotations = {}, limitRange = { limits: [] }, networkPolicies = {} } = given;
  return { labels: { ...POD_SECURITY, ...labels }, annotations, limitRange, networkPolicies };
}
