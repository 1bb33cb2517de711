import { warning } from '../policy/finding.ts';
import { allowed, type Decision, denied, unavailable } from './decision.ts';
import type { AdmissionRequest } from './review.schema.ts';
import type { Handler } from './handler.ts';
import { validate } from '../common/validate.ts';
import { PAAS_KINDS } from '../cache/kinds.ts';
import type { DenialId, Verdict } from '../policy/tenancy/catalogue.ts';
import { Hierarchy } from '../policy/tenancy/hierarchy.ts';
import { PAAS_GROUP, type PaasFacts, type PaasNs, readPaas, readPaasNs } from '../policy/tenancy/model.ts';
import { namespaceFor, prefixesOf } from '../policy/tenancy/naming.ts';
import { isPaas, isPaasNs } from '../policy/tenancy/objects.schema.ts';
import {
  type Change,
  enforce,
  isEnforcedFor,
  judge,
  type PaasSettings,
  summarizeDenial,
} from '../policy/tenancy/policy.ts';
import { emitEvents, type Services } from './services.ts';

/** Far longer than a healthy watch takes to bring a new Paas. */
const NEWCOMER_MS = 5000;
const MAX_NEWCOMERS = 1000;

/** What the cache says, and which rules to run again on live facts. Violations are too bulky to keep while waiting. */
interface Doubted {
  isDenied: boolean;
  warnings: Verdict['warnings'];
  doubts: ReadonlySet<DenialId>;
}

/** Answers from the cache where that cannot be wrong, and from live reads everywhere else. */
export class PaasHandler implements Handler {
  readonly route = '/validate';
  readonly group = PAAS_GROUP;
  readonly resources = ['paas', 'paasns'];
  /** Paas that were just admitted, and may not be in the cache yet. */
  private readonly newcomers = new Set<string>();

  constructor(
    private readonly settings: PaasSettings,
    private readonly services: Services,
  ) {}

  review(request: AdmissionRequest, deadline: number): Decision | Promise<Decision> {
    if (this.settings.mode === 'off' || request.subResource || request.operation === 'CONNECT')
      return allowed('ignored');
    const change = this.changeIn(request);
    const { cache } = this.services;
    // Neither is ever denied, and a warning is not worth a read.
    const isNeverDenied = change.isDeletion || change.object.terminating;
    // A Paas is written rarely, and its rival may have come a moment ago, in the same `kubectl apply`.
    if (!isNeverDenied && (change.kind === 'Paas' || !cache.isCurrent(PAAS_KINDS)))
      return this.decideLive(change, request, deadline);
    const verdict = judge(change, cache.inventory.hierarchy);
    const doubts = isNeverDenied ? [] : this.doubtsAbout(change, verdict);
    if (doubts.length === 0) return this.decide(change, verdict, request);
    const cached = { isDenied: verdict.violations.length > 0, warnings: verdict.warnings, doubts: new Set(doubts) };
    return this.decideLive(change, request, deadline, cached);
  }

  fallback(request: AdmissionRequest, cause: string): Decision {
    const isBeingDeleted = Boolean(
      (request.object as { metadata?: { deletionTimestamp?: unknown } } | null)?.metadata?.deletionTimestamp,
    );
    if (request.operation !== 'DELETE' && !isBeingDeleted && isEnforcedFor(request.userInfo, this.settings)) {
      return unavailable(
        `paasgate could not check this: ${cause}. This is temporary and says nothing about your manifest; try again.`,
      );
    }
    return allowed('unchecked', [warning('unchecked', `Allowed unchecked: ${cause}.`)]);
  }

  private changeIn({ resource, operation, namespace = '', object, oldObject }: AdmissionRequest): Change {
    const isDeletion = operation === 'DELETE';
    const [subject, at] = isDeletion ? [oldObject, ['request', 'oldObject']] : [object, ['request', 'object']];
    const oldAt = ['request', 'oldObject'];
    if (resource.resource === 'paasns') {
      const valid = validate(isPaasNs, subject, at);
      const old = operation === 'UPDATE' ? readPaasNs(validate(isPaasNs, oldObject, oldAt), namespace) : undefined;
      return { kind: 'PaasNS', apiVersion: valid.apiVersion, object: readPaasNs(valid, namespace), old, isDeletion };
    }
    const served = this.services.cache.informers.get('paas')?.version;
    const valid = validate(isPaas, subject, at);
    const old = operation === 'UPDATE' ? readPaas(validate(isPaas, oldObject, oldAt), served) : undefined;
    return { kind: 'Paas', apiVersion: valid.apiVersion, object: readPaas(valid, served), old, isDeletion };
  }

  /** The rules on which the cache's word is not enough. */
  private doubtsAbout(change: Change, { violations, warnings }: Verdict): DenialId[] {
    const doubts = violations.map(({ rule }) => rule);
    // A second claim is how a loop is closed, and its other half may have come a moment ago.
    if (warnings.some(({ rule }) => rule === 'duplicate-claim')) doubts.push('paasns-loop');
    if (change.kind === 'PaasNS' && !change.old && this.hasRival(change.object))
      doubts.push('namespace-already-claimed');
    return doubts;
  }

  /** Whether another Paas could claim the name that this PaasNS asks for. */
  private hasRival({ name, namespace }: PaasNs): boolean {
    const { inventory } = this.services.cache;
    const owner = inventory.hierarchy.ownerOf(namespace)?.name ?? '';
    return prefixesOf(namespaceFor(owner, name)).some(
      (paas) => paas !== owner && (this.newcomers.has(paas) || inventory.paas(paas) !== undefined),
    );
  }

  private async decideLive(
    change: Change,
    request: AdmissionRequest,
    deadline: number,
    cached?: Doubted,
  ): Promise<Decision> {
    const { cache, live } = this.services;
    const { name } = change.object;
    const tenant =
      change.kind === 'PaasNS' ? cache.tenantOf(change.object.namespace) : (cache.inventory.paas(name)?.name ?? '');
    const verdict = await live.confirm({ tenant: `${change.kind}/${tenant}`, deadline }, (facts) => {
      const hierarchy = this.hierarchyOver(facts, change);
      if (!cached) return judge(change, hierarchy);
      const { violations } = judge(change, hierarchy, cached.doubts);
      // A cache that was wrong to deny may be wrong about the rest too.
      const wasStale = violations.length === 0 && cached.isDenied;
      return wasStale ? judge(change, hierarchy) : { violations, warnings: cached.warnings };
    });
    if (change.kind === 'Paas' && !change.old && !request.dryRun) this.welcome(name);
    return this.decide(change, verdict, request);
  }

  private decide(
    { apiVersion, kind, object: { name } }: Change,
    verdict: Verdict,
    request: AdmissionRequest,
  ): Decision {
    const { violations, warnings } = enforce(verdict, this.settings, request.userInfo);
    if (violations.length === 0) return allowed(verdict.violations.length > 0 ? 'would-deny' : 'allowed', warnings);
    if (kind === 'PaasNS') {
      const subject = { apiVersion, kind, name, namespace: request.namespace };
      emitEvents([{ subject, reason: 'Denied', message: summarizeDenial(violations) }], request, this.services);
    }
    return denied({ kind, name }, violations, warnings);
  }

  /** That namespaces belong to a PaasNS's own Paas can never deny it, so the cache's word will do. */
  private hierarchyOver(facts: PaasFacts, change: Change): Hierarchy {
    const { cache } = this.services;
    if (change.kind === 'Paas' || !cache.isCurrent(PAAS_KINDS)) return new Hierarchy(facts);
    const { hierarchy } = cache.inventory;
    const home = change.object.namespace;
    const owner = facts.namespace(home)?.holder ?? hierarchy.ownerOf(home)?.name;
    return new Hierarchy(facts, (paas, namespace) => paas === owner && hierarchy.owns(paas, namespace));
  }

  private welcome(name: string): void {
    if (this.newcomers.size >= MAX_NEWCOMERS) return;
    this.newcomers.add(name);
    setTimeout(() => this.newcomers.delete(name), NEWCOMER_MS).unref();
  }
}
