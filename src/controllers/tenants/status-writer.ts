import type { Logger } from 'pino';
import { digestOf } from '../../common/digest.ts';
import { ignoreStatus } from '../../kube/client.ts';
import type { Event, EventRecorder, ObjectReference } from '../../kube/event-recorder.ts';
import type { Api } from './api.ts';
import type { TenantCache } from './cache.ts';
import type { Condition, Status, WithStatus } from './kinds.ts';
import { RELEASE_MESSAGES } from './status.ts';

const KIND_NAMES = { paas: 'Paas', paasNs: 'PaasNS' };
type StatusKind = keyof typeof KIND_NAMES;

/** The changes to a namespace that get an Event. */
export type Step = 'created' | 'adopted' | 'restored' | 'claims' | 'orphaned' | 'deleted';

const STEPS: Record<Step, Omit<Event, 'subject'>> = {
  created: { type: 'Normal', reason: 'NamespaceCreated', message: 'Created.' },
  adopted: { type: 'Normal', reason: 'NamespaceAdopted', message: 'Adopted.' },
  restored: { type: 'Normal', reason: 'NamespaceRestored', message: 'It is asked for again.' },
  deleted: { type: 'Normal', reason: 'NamespaceDeleted', message: 'Deleted.' },
  claims: { type: 'Warning', reason: 'NamespaceReleased', message: RELEASE_MESSAGES.claims },
  orphaned: { type: 'Warning', reason: 'NamespaceReleased', message: RELEASE_MESSAGES.orphaned },
};

/** Tells people what the reconciler has done, in statuses and Events. */
export class StatusWriter {
  constructor(
    private readonly api: Api,
    private readonly cache: TenantCache,
    private readonly events: EventRecorder,
    private readonly log: Logger,
  ) {}

  /** Writes the fields of `wanted` that differ, and an Event if Ready has changed. */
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
    this.events.emit(paas, { subject: this.referenceTo(kind, object), type, reason, message });
  }

  announce(paas: string, namespace: string, step: Step): void {
    const { type, reason, message } = STEPS[step];
    this.log.info({ paas, namespace }, reason);
    const stored = this.cache.paas.store.get(paas);
    const subject = stored
      ? this.referenceTo('paas', stored)
      : { apiVersion: 'v1', kind: 'Namespace', name: namespace };
    this.events.emit(paas, { subject, type, reason, message: `Namespace "${namespace}": ${message}` });
  }

  private referenceTo(kind: StatusKind, { name, namespace, uid }: WithStatus): ObjectReference {
    const { kind: resource, version = '' } = this.cache[kind];
    return { apiVersion: `${resource.group}/${version}`, kind: KIND_NAMES[kind], name, namespace, uid };
  }
}

function dated(condition: Condition, before: readonly Condition[], observedGeneration: number): Condition {
  const same = before.find(({ type, status }) => type === condition.type && status === condition.status);
  const lastTransitionTime = same?.lastTransitionTime ?? new Date().toISOString().replace(/\.\d+/, '');
  return { ...condition, observedGeneration, lastTransitionTime };
}
