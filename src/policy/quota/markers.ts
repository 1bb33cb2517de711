/** Labels of a shared ResourceQuota and of its ledger. The first names the Paas. */
export const QUOTA_OF = 'paasgate.io/quota-of';
export const CAPABILITY = 'paasgate.io/capability';

/** The annotation with what a namespace may use without asking. */
export const SLICE = 'paasgate.io/slice';

/** A Paas's own pool, or that of one of its capabilities. */
export interface PoolId {
  paas: string;
  capability?: string | undefined;
}

export function poolIn(labels: Readonly<Record<string, string>> = {}): PoolId | undefined {
  const { [QUOTA_OF]: paas, [CAPABILITY]: capability } = labels;
  return paas === undefined ? undefined : { paas, capability };
}

export function describePool({ paas, capability }: PoolId): string {
  return capability === undefined ? `Paas "${paas}"` : `capability "${capability}" of Paas "${paas}"`;
}
