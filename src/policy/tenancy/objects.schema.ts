// The fields that are read of the operator's objects, in both of their versions.
import { MAX_NAME_LENGTH } from '../../common/names.ts';
import { arrayOf, boolean, compile, mapOf, object, orNull, string } from '../../common/schema.ts';

interface CustomObject<Spec> {
  apiVersion: string;
  metadata: { name: string; namespace?: string; deletionTimestamp?: string | null };
  spec?: Spec;
}

export type PaasObject = CustomObject<{
  namespaces?: string[] | Record<string, unknown>;
  capabilities?: Record<string, { enabled?: boolean } | null>;
  groups?: Record<string, unknown>;
}>;

export type PaasNsObject = CustomObject<{ paas?: string; Paas?: string; groups?: string[] }>;

export type Quotas = Partial<Record<'defaults' | 'min' | 'max', object>>;

export type PaasConfigObject = CustomObject<{
  capabilities?: Record<string, { quotas?: Quotas }>;
  validations?: { paas?: { namespaceName?: string }; paasNs?: { name?: string } };
}> & { status?: { conditions?: { type?: string; status?: string }[] } };

/** Limits on the entries of one object. They are far above any real use, and keep a review within the Pod's memory. */
const MAX_NAMESPACES = 50_000;
const MAX_ENTRIES = 1000;

const anyMap = object({});
const metadata = object(
  { name: { ...string, maxLength: MAX_NAME_LENGTH }, namespace: string, deletionTimestamp: orNull(string) },
  ['name'],
);
const custom = (fields: Record<string, object>): object =>
  object({ apiVersion: string, metadata, ...fields }, ['apiVersion', 'metadata']);

export const isPaas = compile<PaasObject>(
  custom({
    spec: object({
      namespaces: { type: ['array', 'object'], items: string, maxItems: MAX_NAMESPACES, maxProperties: MAX_NAMESPACES },
      capabilities: { ...mapOf(orNull(object({ enabled: boolean }))), maxProperties: MAX_ENTRIES },
      groups: anyMap,
    }),
  }),
);

export const isPaasNs = compile<PaasNsObject>(
  custom({ spec: object({ paas: string, Paas: string, groups: { ...arrayOf(string), maxItems: MAX_ENTRIES } }) }),
);
