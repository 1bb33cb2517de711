import { type Finding, isViolation, type RuleId, rulesOf, warning } from '../policy/finding.ts';
import { allowed, type Decision, denied, unavailable } from './decision.ts';
import type { AdmissionRequest } from './review.schema.ts';
import type { Handler } from './handler.ts';
import { fieldName } from '../common/text.ts';
import { PAAS_KINDS } from '../cache/kinds.ts';
import { summarizeDenial } from '../policy/tenancy/catalogue.ts';
import { type Change, readChange } from '../policy/tenancy/change.ts';
import { Hierarchy } from '../policy/tenancy/hierarchy.ts';
import { PAAS_GROUP, type PaasFacts, type PaasNs } from '../policy/tenancy/model.ts';
import { namespaceFor, prefixesOf } from '../policy/tenancy/naming.ts';
import { enforce, isEnforcedFor, judge, type PaasSettings } from '../policy/tenancy/policy.ts';
import { emitEvents, type Services } from './services.ts';

/** How long a new Paas is remembered: far longer than a healthy watch takes to bring it. */
const NEWCOMER_MS = 5000;
const MAX_NEWCOMERS = 1000;

/** The cache's answer, and the rules to run again on live facts. Its violations are dropped, to save memory. */
interface Doubted {
  isDenied: boolean;
  warnings: Finding[];
  doubts: RuleId[];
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
  ) {
    services.cache.inventory.stores.paasConfigs.subscribe(({ type, item }) => {
      for (const { rule, path, message } of type === 'deleted' ? [] : item.findings) {
        services.log.error({ paasConfig: item.name, field: fieldName(path), rule }, message);
      }
    });
  }

  review(request: AdmissionRequest, deadline: number): Decision | Promise<Decision> {
    if (this.settings.mode === 'off' || request.subResource || request.operation === 'CONNECT')
      return allowed('ignored');
    const { cache } = this.services;
    const kind = request.resource.resource === 'paas' ? 'Paas' : 'PaasNS';
    const change = readChange(kind, request, cache.informers.get('paas')?.version);
    // An object on its way out gets only warnings, which are not worth a read.
    const isNeverDenied = change.operation === 'DELETE' || change.object.terminating;
    // A Paas is written rarely, and its rival may have come a moment ago, in the same `kubectl apply`.
    if (!isNeverDenied && (change.kind === 'Paas' || !cache.isCurrent(PAAS_KINDS)))
      return this.decideLive(change, request, deadline);
    const findings = judge(change, cache.inventory.hierarchy);
    const doubts = isNeverDenied ? [] : this.doubtsAbout(change, findings);
    if (doubts.length === 0) return this.decide(change, findings, request);
    const cached = { isDenied: findings.some(isViolation), warnings: findings.filter((f) => !isViolation(f)), doubts };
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

  /** The rules whose cached result must be confirmed by live reads. */
  private doubtsAbout(change: Change, findings: Finding[]): RuleId[] {
    const doubts = rulesOf(findings.filter(isViolation));
    // Only a second claim on a name can close a loop, and the cache may not have the loop's other half yet.
    if (findings.some(({ rule }) => rule === 'duplicate-claim')) doubts.push('paasns-loop');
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
    const findings = await live.confirm({ tenant: `${change.kind}/${tenant}`, deadline }, (facts) => {
      const hierarchy = this.hierarchyOver(facts, change);
      if (!cached) return judge(change, hierarchy);
      const violations = judge(change, hierarchy, cached.doubts);
      // A cache that was wrong to deny may be wrong about the rest too.
      const wasStale = violations.length === 0 && cached.isDenied;
      return wasStale ? judge(change, hierarchy) : [...violations, ...cached.warnings];
    });
    if (change.kind === 'Paas' && !change.old && !request.dryRun) this.welcome(name);
    return this.decide(change, findings, request);
  }

  private decide({ kind, object: { name } }: Change, findings: Finding[], request: AdmissionRequest): Decision {
    const enforced = enforce(findings, this.settings, request.userInfo);
    const violations = enforced.filter(isViolation);
    const warnings = enforced.filter((finding) => !isViolation(finding));
    if (violations.length === 0) return allowed(findings.some(isViolation) ? 'would-deny' : 'allowed', warnings);
    if (kind === 'PaasNS') {
      const { apiVersion } = request.object as { apiVersion: string };
      const subject = { apiVersion, kind, name, namespace: request.namespace };
      emitEvents([{ subject, reason: 'Denied', message: summarizeDenial(violations) }], request, this.services);
    }
    return denied({ kind, name }, violations, warnings);
  }

  /** Takes from the cache which namespaces a PaasNS's own Paas owns, since that can never be the cause of a denial. */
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
