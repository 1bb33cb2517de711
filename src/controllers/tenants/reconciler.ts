import type { Logger } from 'pino';
import { forAll } from '../../common/for-all.ts';
import type { EventRecorder } from '../../kube/event-recorder.ts';
import { keyOf } from '../../kube/store.ts';
import { notProvidedTo } from '../../policy/provisioning/not-provided.ts';
import type { PaasConfigSpec, PaasSpec } from '../../policy/provisioning/objects.schema.ts';
import { stampHolds } from '../../policy/provisioning/release.ts';
import { type Problem, type Requests, requestsOf } from '../../policy/provisioning/requests.ts';
import { totalsOf } from '../../policy/provisioning/totals.ts';
import type { ResourceList } from '../../policy/quota/amounts.ts';
import type { Settings } from '../../policy/settings.ts';
import { namespaceFor } from '../../policy/tenancy/naming.ts';
import type { QuotaReconciler, QuotaState } from '../quota/reconciler.ts';
import type { Api } from './api.ts';
import type { TenantCache } from './cache.ts';
import { configOf } from './config.ts';
import { Contents } from './contents.ts';
import type { StoredNamespace, StoredPaas } from './kinds.ts';
import { cachedCrds, confirm } from './live.ts';
import { DELETION_DELAY_MS, NamespaceReconciler, type Outcome, type Tenant } from './namespaces.ts';
import { type Desired, ObjectWriter, OWNED, type OwnedName } from './objects.ts';
import { poolsOf } from './pools.ts';
import { Revoker } from './revoker.ts';
import { StatusWriter } from './status-writer.ts';
import { about, failure, paasNsStatus, paasStatus, problemOf, readyCondition } from './status.ts';

/** A Paas that waits for a name is polled, since it gets no event when a rival gives that name up. */
const RIVAL_POLL_MS = 5000;
const QUOTA_PENDING: Problem = { reason: 'QuotaNotInForce', message: 'Access waits until its quota is in force.' };

export interface ReconcilerParts {
  events: EventRecorder;
  log: Logger;
  quotas: QuotaReconciler;
  settings: Settings;
}

interface Result {
  /** When to look again, though nothing changes. */
  againInMs?: number;
}

/** A namespace that exists, and is not being deleted. */
type Active = Outcome & { stored: StoredNamespace };

function isActive(outcome: Outcome): outcome is Active {
  return outcome.stored?.terminating === false;
}

/** Provisions one Paas, in the order that is safe: namespaces, quota and guardrails, access, and last the status. */
export class TenantReconciler {
  private readonly objects: ObjectWriter;
  private readonly statuses: StatusWriter;
  private readonly namespaces: NamespaceReconciler;
  private readonly revoker: Revoker;

  constructor(
    private readonly api: Api,
    private readonly cache: TenantCache,
    private readonly parts: ReconcilerParts,
  ) {
    this.objects = new ObjectWriter(api);
    this.statuses = new StatusWriter(api, cache, parts.events, parts.log);
    this.namespaces = new NamespaceReconciler(api, cache, this.statuses, parts.settings);
    this.revoker = new Revoker(api, cache, this.objects);
  }

  /** Does all that it can, and then throws the first failure. */
  async reconcile(name: string): Promise<Result> {
    const paas = this.cache.paas.store.get(name);
    if (!paas) return this.retire(name);
    if ('invalid' in paas)
      return this.halt(paas, paas.readable, { reason: 'InvalidSpec', message: `${paas.invalid}.` });
    const config = configOf(this.cache);
    return 'reason' in config ? this.halt(paas, paas.spec, config) : this.provision(paas, paas.spec, config.spec);
  }

  /** Nothing is made, granted or deleted on a spec that is in doubt. But whoever has left must lose access. */
  private async halt(paas: StoredPaas, spec: PaasSpec, problem: Problem): Promise<Result> {
    try {
      await this.revoker.revoke(paas.name, spec, this.requestsOf(paas, spec));
    } finally {
      await this.statuses.write(paas.name, 'paas', paas, { conditions: [readyCondition(problem)] });
    }
    return {};
  }

  private requestsOf({ facts }: StoredPaas, spec: PaasSpec): Requests {
    const { inventory, paasNs } = this.cache;
    return requestsOf(facts, spec, inventory.hierarchy, (ref) => paasNs.store.get(keyOf(ref)));
  }

  private async provision(paas: StoredPaas, spec: PaasSpec, config: PaasConfigSpec | undefined): Promise<Result> {
    const { api, cache, namespaces, statuses } = this;
    const { quotas, settings } = this.parts;
    const { name } = paas;
    const tenant = { paas: name, exists: true, crds: cachedCrds(cache), ...this.requestsOf(paas, spec) };
    const report = this.paasNsReporter(tenant);
    const outcomes = await namespaces.reconcile(tenant);
    const errors: unknown[] = [];
    const note = (error: unknown): undefined => void errors.push(error);

    const pools = poolsOf(totalsOf(paas.facts, spec, config), tenant, outcomes);
    const contents = new Contents(name, spec, config, settings.namespaces);
    const totals = new Map(pools.flatMap((pool) => pool.namespaces.map(({ name }) => [name, pool.total] as const)));
    const active = outcomes.filter(isActive);
    const [quota] = await Promise.all([
      quotas.reconcile(name, pools, api.signal).catch(note),
      this.syncReaders(name, contents.readers([...totals.keys()])).catch(note),
      forAll(active, (outcome) => this.guard(outcome, contents, totals.get(outcome.name) ?? {})),
    ]);
    await forAll(active, (outcome) => this.grant(outcome, contents, quota?.inForce.has(outcome.name) ?? false));

    const problem = errors.length > 0 ? failure(errors[0]) : quotaProblem(quota);
    const notProvided = notProvidedTo(paas.facts, spec, config);
    const status = paasStatus(tenant, outcomes, { quota, problem, notProvided });
    await Promise.all([statuses.write(name, 'paas', paas, status).catch(note), report(outcomes).catch(note)]);
    return resultOf(outcomes, errors);
  }

  private async guard(outcome: Outcome, contents: Contents, total: ResourceList): Promise<void> {
    const note = (error: unknown): void => void (outcome.error ??= error);
    await Promise.all([
      this.sync('limitRanges', outcome.name, contents.limitRanges(total)).catch(note),
      this.sync('networkPolicies', outcome.name, contents.networkPolicies).catch(note),
    ]);
  }

  /** A namespace gets its first binding only once its limits hold. After that, bindings always follow the groups. */
  private async grant(outcome: Active, contents: Contents, hasQuota: boolean): Promise<void> {
    const { name, stored } = outcome;
    if (!hasQuota) outcome.problem = QUOTA_PENDING;
    const isOpen = this.cache.owned.roleBindings.find(name).length > 0;
    if (!isOpen && (outcome.problem || outcome.error !== undefined)) return;
    try {
      await this.sync('roleBindings', name, contents.roleBindings(stored.marks));
    } catch (error) {
      outcome.error ??= error;
    }
  }

  /** Access ends with a Paas that was deleted. After a restore or a reinstall of the CRDs, it may yet come back. */
  private async retire(paas: string): Promise<Result> {
    const { api, cache, namespaces } = this;
    const crds = cachedCrds(cache);
    const tenant: Tenant = { paas, exists: false, crds, requests: new Map(), cutOff: new Set() };
    const report = this.paasNsReporter(tenant);
    await confirm(api, cache, { ...tenant, isRequested: new Map() });
    const outcomes = await namespaces.reconcile(tenant);
    const errors: unknown[] = [];
    const note = (error: unknown): void => void errors.push(error);
    const revoke = async ({ name, stored }: Outcome): Promise<void> => {
      if (!stored || !stampHolds(stored.marks.stamp, { paas, crds, namespaceUid: stored.uid })) return;
      await this.sync('roleBindings', name, []).catch(note);
    };
    await Promise.all([
      forAll(outcomes, revoke),
      this.syncReaders(paas, { clusterRoles: [], clusterRoleBindings: [] }).catch(note),
      this.parts.quotas.reconcile(paas, undefined, api.signal).catch(note),
      report(outcomes).catch(note),
    ]);
    return resultOf(outcomes, errors);
  }

  /** Notes the PaasNS objects as they are now, so that none is called ready for a version that was not acted on. */
  private paasNsReporter({ paas, requests }: Tenant): (outcomes: readonly Outcome[]) => Promise<void> {
    const { cache, statuses } = this;
    const homes = cache.namespaces.store.find(paas).filter(({ terminating }) => !terminating);
    const all = homes.flatMap(({ name }) => cache.paasNs.store.find(name));
    return async (outcomes) => {
      const byName = new Map(outcomes.map((outcome) => [outcome.name, outcome]));
      await forAll(all, async (paasNs) => {
        const namespace = namespaceFor(paas, paasNs.name);
        const decisive = byName.get(requests.has(paasNs.namespace) ? namespace : paasNs.namespace);
        if (!decisive || !byName.get(paasNs.namespace)?.stored) return;
        const problem = problemOf(decisive);
        const status = paasNsStatus(namespace, problem && about(decisive.name, problem), paasNs.notProvided);
        await statuses.write(paas, 'paasNs', paasNs, status);
      });
    };
  }

  private async syncReaders(paas: string, wanted: ReturnType<Contents['readers']>): Promise<void> {
    for (const kind of ['clusterRoles', 'clusterRoleBindings'] as const) {
      await this.objects.sync(OWNED[kind], this.cache.owned[kind].find(paas), wanted[kind]);
    }
  }

  private sync(kind: OwnedName, namespace: string, wanted: readonly Desired[]): Promise<void> {
    return this.objects.sync(OWNED[kind], this.cache.owned[kind].find(namespace), wanted, namespace);
  }
}

function quotaProblem(quota: QuotaState | undefined): Problem | undefined {
  return quota?.problem === undefined ? undefined : { reason: QUOTA_PENDING.reason, message: quota.problem };
}

function resultOf(outcomes: readonly Outcome[], errors: readonly unknown[]): Result {
  const failures = [...errors, ...outcomes.flatMap(({ error }) => error ?? [])];
  if (failures.length > 0) throw failures[0];
  if (outcomes.some(({ stored }) => stored?.marks.release === 'deleting' && !stored.terminating)) {
    return { againInMs: DELETION_DELAY_MS / 4 };
  }
  return outcomes.some(({ problem }) => problem?.reason === 'NameTaken') ? { againInMs: RIVAL_POLL_MS } : {};
}
