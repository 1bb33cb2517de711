// The life of a managed namespace: created or adopted, released, and deleted.
import { isDeepStrictEqual } from 'node:util';
import { mapAll } from '../../common/for-all.ts';
import { hasStatus } from '../../kube/client.ts';
import { formatStamp, releaseOf, stampHolds } from '../../policy/provisioning/release.ts';
import type { Problem, Requests } from '../../policy/provisioning/requests.ts';
import type { Settings } from '../../policy/settings.ts';
import { MANAGED_BY } from '../../policy/tenancy/model.ts';
import { type Api, StaleError } from './api.ts';
import type { TenantCache } from './cache.ts';
import { CLAIMS, isPaasReference, SNAPSHOTS, type StoredNamespace } from './kinds.ts';
import { confirm } from './live.ts';
import { appliedMetadata, guardrailsOf, type Marks, marksPatch, restrictionOf } from './marks.ts';
import type { StatusWriter, Step } from './status-writer.ts';

/**
 * How long a namespace is marked before it is deleted. Meanwhile an admission policy refuses new claims and
 * snapshots in it, and a request that is deleted and made again, as by `kubectl replace --force`, loses nothing.
 */
export const DELETION_DELAY_MS = 2000;
/** No object has this version. So an apply that names it can create, and can never change what exists. */
const ONLY_IF_ABSENT = '1';

/** A Paas, or what is left of one. */
export interface Tenant extends Requests {
  paas: string;
  exists: boolean;
  crds: string;
}

/** Where one namespace stands after a reconcile. */
export interface Outcome {
  name: string;
  /** Undefined unless it exists and is managed for this Paas. */
  stored?: StoredNamespace;
  /** It was created in this reconcile. */
  isNew?: boolean;
  problem?: Problem;
  /** A failure that another try may get past. */
  error?: unknown;
}

export class NamespaceReconciler {
  /** When each version of a namespace was first seen marked for deletion. A new leader starts the delay again. */
  private readonly markedAt = new WeakMap<StoredNamespace, number>();

  constructor(
    private readonly api: Api,
    private readonly cache: TenantCache,
    private readonly statuses: StatusWriter,
    private readonly settings: Settings,
  ) {}

  /** Throws only a StaleError. Any other failure is in the outcome of the namespaces that it concerns. */
  async reconcile(tenant: Tenant): Promise<Outcome[]> {
    const { paas, requests } = tenant;
    const held = this.cache.namespaces.store
      .find(paas)
      .filter((namespace) => isManaged(namespace, paas) || isGranted(tenant, namespace.name));
    const marks = new Map(held.map((namespace) => [namespace, this.marksFor(tenant, namespace)]));
    const doubtful = new Set([...marks].filter((entry) => this.needsConfirmation(...entry)).map(([{ name }]) => name));
    const isRequested = new Map([...doubtful].map((name) => [name, requests.has(name)]));
    const confirmed = doubtful.size > 0 ? confirm(this.api, this.cache, { ...tenant, isRequested }) : undefined;
    // Any other failure to confirm holds up only the doubtful namespaces, whose jobs meet it again.
    await confirmed?.catch(rethrowStale);

    const jobs = [...marks].map(([namespace, wanted]): Job => ({
      name: namespace.name,
      stored: isManaged(namespace, paas) ? namespace : undefined,
      work: async (outcome) => {
        if (doubtful.has(namespace.name)) await confirmed;
        await this.update(paas, namespace, wanted, outcome, doubtful.has(namespace.name));
      },
    }));
    jobs.push(...this.creations(tenant, held));
    const outcomes = await mapAll(jobs, run);
    for (const { error } of outcomes) rethrowStale(error);
    return outcomes.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** A job for each request that has no namespace. Released namespaces count against the cap. */
  private creations(tenant: Tenant, held: readonly StoredNamespace[]): Job[] {
    const { mode, maxNamespaces = Infinity } = this.settings.paas;
    const cap = mode === 'enforce' ? maxNamespaces : Infinity;
    const names = new Set(held.map(({ name }) => name));
    const missing = [...tenant.requests].filter(([name]) => !names.has(name));
    // The cache may lack namespaces that were just made. Far from the cap, that is not worth a list.
    const isClose = names.size + missing.length > cap / 2;
    let counted: Promise<void> | undefined;
    const work = async (outcome: Outcome): Promise<void> => {
      if (isClose) await (counted ??= this.confirmCount(tenant.paas, names));
      await this.create(tenant, outcome);
    };
    let room = cap - names.size;
    const message = `The Paas is at its limit of ${maxNamespaces} namespaces, which counts released ones too.`;
    return missing.map(([name, { problem }]) => {
      if (problem) return { name, problem };
      if (room-- <= 0) return { name, problem: { reason: 'TooManyNamespaces', message } };
      return { name, work };
    });
  }

  private async confirmCount(paas: string, cached: ReadonlySet<string>): Promise<void> {
    const selectors = { labelSelector: `${MANAGED_BY}=${paas}` };
    const stored = await this.api.list({ ...this.cache.namespaces.kind, selectors });
    const isUnseen = (namespace: StoredNamespace): boolean =>
      namespace.facts.holder === paas && isManaged(namespace, paas) && !cached.has(namespace.name);
    if (stored.some(isUnseen)) throw new StaleError(`Paas ${paas} has more namespaces`);
  }

  private marksFor({ paas, exists, crds, requests, cutOff }: Tenant, namespace: StoredNamespace): Marks {
    const { name, uid, marks } = namespace;
    const stamp = { paas, crds, namespaceUid: uid };
    const request = requests.get(name);
    const release = releaseOf({
      isRequested: request !== undefined,
      wasWithdrawn: stampHolds(marks.stamp, stamp) && marks.release !== 'orphaned' && !cutOff.has(name),
      hasData: this.cache.data.some((store) => store.find(name).length > 0),
    });
    return { paas, stamp: exists ? formatStamp(stamp) : marks.stamp, release, ...restrictionOf(marks, request) };
  }

  /** A stamp or a release that rests on a stale cache could later get the namespace deleted. */
  private needsConfirmation(namespace: StoredNamespace, { stamp, release }: Marks): boolean {
    const { marks, terminating } = namespace;
    if (terminating) return false;
    if (marks.stamp !== stamp || marks.release !== release) return true;
    if (release !== 'deleting') return false;
    const markedAt = this.markedAt.get(namespace) ?? performance.now();
    this.markedAt.set(namespace, markedAt);
    return performance.now() - markedAt >= DELETION_DELAY_MS;
  }

  private async create(tenant: Tenant, outcome: Outcome): Promise<void> {
    const { paas, crds } = tenant;
    const stamp = formatStamp({ paas, crds, namespaceUid: '' });
    const created = await this.apply(paas, { name: outcome.name, resourceVersion: ONLY_IF_ABSENT }, stamp);
    outcome.isNew = true;
    this.statuses.announce(paas, outcome.name, 'created');
    outcome.stored = await this.mark(created, this.marksFor(tenant, created));
  }

  private async update(
    paas: string,
    namespace: StoredNamespace,
    wanted: Marks,
    outcome: Outcome,
    isConfirmed: boolean,
  ): Promise<void> {
    if (namespace.terminating) return;
    let latest = namespace;
    if (!isDeepStrictEqual(namespace.marks, wanted) || namespace.owners) {
      outcome.stored = latest = await this.mark(namespace, wanted);
      const step = stepBetween(namespace.marks, wanted);
      if (step) this.statuses.announce(paas, namespace.name, step);
    } else if (wanted.release === 'deleting' && isConfirmed) {
      outcome.stored = await this.delete(paas, namespace);
      return;
    }
    if (latest.hasGuardrails) return;
    const { name, uid, resourceVersion } = latest;
    outcome.stored = await this.apply(paas, { name, uid, resourceVersion }, latest.marks.stamp);
  }

  /** The preconditions void the deletion if a later leader has lifted the mark, however long this one was paused. */
  private async delete(paas: string, namespace: StoredNamespace): Promise<StoredNamespace> {
    const { name, uid, resourceVersion } = namespace;
    const claims = await this.api.list(CLAIMS, { namespace: name });
    if (claims.length > 0) throw new StaleError(`namespace ${name} has a claim`);
    if (await this.api.hasAny(SNAPSHOTS, { namespace: name })) throw new StaleError(`namespace ${name} has a snapshot`);
    await this.api.delete(this.cache.namespaces.kind, { name }, { uid, resourceVersion }).catch(conflictIsStale);
    this.statuses.announce(paas, name, 'deleted');
    return { ...namespace, terminating: true };
  }

  /** Also drops any owner reference to the Paas, through which the garbage collector would delete the namespace. */
  private async mark({ name, resourceVersion, owners }: StoredNamespace, marks: Marks): Promise<StoredNamespace> {
    const { kind } = this.cache.namespaces;
    const ownerReferences = owners?.filter((owner) => !isPaasReference(owner));
    const metadata = { resourceVersion, ownerReferences, ...marksPatch(marks) };
    return kind.read(await this.api.mergePatch(kind, { name }, { metadata }).catch(conflictIsStale));
  }

  private async apply(
    paas: string,
    identity: { name: string; resourceVersion: string; uid?: string },
    stamp: string | undefined,
  ): Promise<StoredNamespace> {
    const { kind } = this.cache.namespaces;
    const metadata = { ...identity, ...appliedMetadata(guardrailsOf(this.settings.namespaces), paas, stamp) };
    return kind.read(await this.api.apply(kind, 'Namespace', { metadata }).catch(conflictIsStale));
  }
}

interface Job extends Outcome {
  work?: (outcome: Outcome) => Promise<void>;
}

async function run({ work, ...outcome }: Job): Promise<Outcome> {
  await work?.(outcome).catch((error: unknown) => (outcome.error = error));
  return outcome;
}

export function isManaged({ marks }: StoredNamespace, paas: string): boolean {
  return marks.stamp !== undefined && marks.paas === paas;
}

function isGranted({ requests }: Tenant, name: string): boolean {
  return requests.has(name) && !requests.get(name)?.problem;
}

function stepBetween(before: Marks, after: Marks): Step | undefined {
  if (before.stamp === undefined) return 'adopted';
  if (before.release === after.release || after.release === 'deleting') return undefined;
  return after.release ?? 'restored';
}

function conflictIsStale(error: unknown): never {
  throw hasStatus(error, 404, 409) ? new StaleError('a namespace has changed', { cause: error }) : error;
}

function rethrowStale(error: unknown): void {
  if (error instanceof StaleError) throw error;
}
