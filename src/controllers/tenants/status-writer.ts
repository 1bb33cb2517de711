import { digestOf } from '../../common/digest.ts';
import { ignoreStatus } from '../../kube/client.ts';
import type { Event, ObjectReference } from '../../kube/event-recorder.ts';
import type { Api } from './api.ts';
import type { TenantCache } from './cache.ts';
import type { Condition, Status, WithStatus } from './kinds.ts';

const KIND_NAMES = { paas: 'Paas', paasNs: 'PaasNS' };
type StatusKind = keyof typeof KIND_NAMES;

export function referenceTo(
  cache: TenantCache,
  kind: StatusKind,
  { name, namespace, uid }: WithStatus,
): ObjectReference {
  const apiVersion = `${cache[kind].kind.group}/${cache[kind].version ?? ''}`;
  return { apiVersion, kind: KIND_NAMES[kind], name, namespace, uid };
}

/** Writes a status where it differs, and an Event where Ready has changed. */
export class StatusWriter {
  constructor(
    private readonly api: Api,
    private readonly cache: TenantCache,
    private readonly emit: (paas: string, event: Event) => void,
  ) {}

  /** Fields that `wanted` lacks stay as they are. */
  async write(paas: string, kind: StatusKind, object: WithStatus, wanted: Status): Promise<void> {
    const { kind: resource, version = '' } = this.cache[kind];
    const before = object.status.conditions ?? [];
    const conditions = wanted.conditions?.map((condition) => dated(condition, before, object.generation));
    const all = Object.entries({ ...wanted, conditions, observedGeneration: object.generation });
    // The operator's CRDs drop most of these fields, and a field that is dropped would be written for ever.
    const kept = this.cache.crds[kind].store.values()[0]?.statusFields[version];
    const changed = all.filter(
      ([field, value]) => (kept?.includes(field) ?? true) && digestOf([value]) !== digestOf([object.status[field]]),
    );
    if (changed.length === 0) return;
    const patch = { metadata: { resourceVersion: object.resourceVersion }, status: Object.fromEntries(changed) };
    const write: Promise<object> = this.api.mergePatch({ ...resource, versions: [version] }, object, patch, 'status');
    // If the object has changed or gone, its event brings another reconcile.
    if (!(await write.catch(ignoreStatus(404, 409)))) return;

    const [ready] = conditions ?? [];
    if (!ready || before.some(({ type, reason }) => type === ready.type && reason === ready.reason)) return;
    const { status, reason, message } = ready;
    const type = status === 'True' ? 'Normal' : 'Warning';
    this.emit(paas, { subject: referenceTo(this.cache, kind, object), type, reason, message });
  }
}

function dated(condition: Condition, before: readonly Condition[], observedGeneration: number): Condition {
  const same = before.find(({ type, status }) => type === condition.type && status === condition.status);
  const lastTransitionTime = same?.lastTransitionTime ?? new Date().toISOString().replace(/\.\d+/, '');
  return { ...condition, observedGeneration, lastTransitionTime };
}
