import type { Resource } from './resource.ts';

export const LEASES: Resource = { group: 'coordination.k8s.io', versions: ['v1'], plural: 'leases' };

/** The time as a Lease holds it, with six decimals. */
export function microTimeNow(): string {
  return new Date().toISOString().replace('Z', '000Z');
}
