// The fields of the operator's objects that only provisioning reads. A CRD that is not ours may let anything through.
import { arrayOf, boolean, compile, mapOf, object, orNull, string } from '../../common/schema.ts';

export type Quantities = Record<string, string | number>;

export interface WithSecrets {
  secrets?: object;
  /** The name in v1alpha1. */
  sshSecrets?: object;
}

export interface Group {
  users?: string[];
  query?: string;
  roles?: string[];
}

export interface PaasSpec extends WithSecrets {
  quota?: Quantities;
  groups?: Record<string, Group>;
  namespaces?: string[] | Record<string, WithSecrets & { groups?: string[] }>;
  capabilities?: Record<string, (WithSecrets & { quota?: Quantities; extra_permissions?: boolean }) | null>;
}

interface CapabilityConfig {
  quotas?: { defaults?: Quantities; clusterwide?: boolean };
  default_permissions?: object;
}

export interface PaasConfigSpec {
  rolemappings?: Record<string, string[]>;
  capabilities?: Record<string, CapabilityConfig>;
}

const names = arrayOf(string);
const quantities = mapOf({ type: ['string', 'number'] });

export const isPaasSpec = compile<PaasSpec>(
  object({
    quota: quantities,
    groups: mapOf(object({ users: names, query: string, roles: names })),
    namespaces: { type: ['array', 'object'], items: string, additionalProperties: object({ groups: names }) },
    capabilities: mapOf(orNull(object({ quota: quantities, extra_permissions: boolean }))),
  }),
);

export const isPaasConfigSpec = compile<PaasConfigSpec>(
  object({
    rolemappings: mapOf(names),
    capabilities: mapOf(object({ quotas: object({ defaults: quantities, clusterwide: boolean }) })),
  }),
);
