import { PAAS_KINDS } from '../cache/kinds.ts';
import type { LiveFacts } from '../cache/live-facts.ts';
import type { Asker } from '../cache/live-reader.ts';
import { fieldName } from '../common/text.ts';
import { type Finding, isViolation, type RuleId, rulesOf, warning } from '../policy/finding.ts';
import { summarizeDenial } from '../policy/tenancy/catalogue.ts';
import { type Change, readChange } from '../policy/tenancy/change.ts';
import type { Hierarchy } from '../policy/tenancy/hierarchy.ts';
import { judgeLimit } from '../policy/tenancy/limit.ts';
import { type Link, riskyLinkOf } from '../policy/tenancy/links.ts';
import { PAAS_GROUP } from '../policy/tenancy/model.ts';
import { contestableClaimsOf, type NewClaim } from '../policy/tenancy/new-claims.ts';
import { enforce, isEnforcedFor, judge, type PaasSettings } from '../policy/tenancy/policy.ts';
import { allowed, type Decision, denied, unavailable } from './decision.ts';
import type { Handler } from './handler.ts';
import { LinkReservations } from './link-reservations.ts';
import { liveHierarchyFor } from './paas-facts.ts';
import { NameReservations } from './paas-reservations.ts';
import type { AdmissionRequest } from './review.schema.ts';
import { emitEvents, type Services } from './services.ts';

/** What one set of facts says of a change. */
interface Judged {
  findings: Finding[];
  /** What must be reserved before the change may pass. */
  claims: NewClaim[];
  link?: Link;
}

/** The cache's answer, and the rules to run again on live facts. Its violations are dropped, to save memory. */
interface Cached extends Judged {
  isDenied: boolean;
  doubts: RuleId[];
}

/** Judges a change on the cache, confirms by live reads what the cache may have wrong, and reserves its new names. */
export class PaasHandler implements Handler {
  readonly route = '/validate';
  readonly group = PAAS_GROUP;
  readonly resources = ['paas', 'paasns'];
  private readonly names: NameReservations;
  private readonly links: LinkReservations;

  constructor(
    private readonly settings: PaasSettings,
    private readonly services: Services,
  ) {
    this.names = new NameReservations(services);
    this.links = new LinkReservations(services);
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
    const { hierarchy } = cache.inventory;
    // An object on its way out gets only warnings, which are not worth a read.
    if (change.operation === 'DELETE' || change.object.terminating) {
      return this.decide(change, judge(change, hierarchy), request);
    }
    const tenant =
      change.kind === 'PaasNS'
        ? cache.tenantOf(change.object.namespace)
        : cache.inventory.paas(change.object.name)?.name;
    const asker = { tenant: `${kind}/${tenant ?? ''}`, deadline };
    // A Paas is written rarely, and a namespace that it asks for may have come in the same `kubectl apply`.
    if (kind === 'Paas' || !cache.isCurrent(PAAS_KINDS)) return this.admit(change, request, asker);

    const { findings, claims, link } = this.judgeOn(hierarchy, change, request);
    const doubts = doubtsAbout(findings);
    if (doubts.length + claims.length === 0 && !link)
      return this.decide(change, [...findings, ...this.judgeLimit(change)], request);
    const warnings = findings.filter((finding) => !isViolation(finding));
    return this.admit(change, request, asker, {
      findings: warnings,
      claims,
      link,
      doubts,
      isDenied: findings.some(isViolation),
    });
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

  private judgeOn(hierarchy: Hierarchy, change: Change, request: AdmissionRequest): Judged {
    const findings = judge(change, hierarchy);
    if (this.denies(findings, request)) return { findings, claims: [] };
    return { findings, claims: contestableClaimsOf(change, hierarchy), link: riskyLinkOf(change, findings, hierarchy) };
  }

  /** Counting a Paas's namespaces by live reads would take one for each, so the limit is judged on the cache alone. */
  private judgeLimit(change: Change): Finding[] {
    return judgeLimit(change, this.services.cache.inventory.hierarchy, this.settings.maxNamespaces);
  }

  private denies(findings: Finding[], { userInfo }: AdmissionRequest): boolean {
    return findings.some(isViolation) && isEnforcedFor(userInfo, this.settings);
  }

  private async admit(change: Change, request: AdmissionRequest, asker: Asker, cached?: Cached): Promise<Decision> {
    const { cache, live } = this.services;
    const confirm = (facts: LiveFacts): Judged => {
      const hierarchy = liveHierarchyFor(change, facts, cache);
      if (!cached) return this.judgeOn(hierarchy, change, request);
      const violations = judge(change, hierarchy, cached.doubts);
      // A cache that was wrong to deny may be wrong about the rest too.
      if (violations.length === 0 && cached.isDenied) return this.judgeOn(hierarchy, change, request);
      return { findings: [...violations, ...cached.findings], claims: cached.claims, link: cached.link };
    };
    const judged = cached?.doubts.length === 0 ? cached : await live.confirm(asker, confirm);
    const findings = [...judged.findings, ...this.judgeLimit(change)];
    const isDryRun = request.dryRun === true;
    // Where violations are only warnings, a ledger would report a loop or a collision a second time.
    const has = (id: RuleId): boolean => findings.some(({ rule }) => rule === id);
    if (judged.link && !this.denies(findings, request) && !has('paasns-loop')) {
      findings.unshift(...(await this.links.reserve(judged.link, isDryRun, asker)));
    }
    if (judged.claims.length === 0 || this.denies(findings, request)) return this.decide(change, findings, request);
    const lost = await this.names.reserve(judged.claims, isDryRun, asker);
    return this.decide(change, has('namespace-already-claimed') ? findings : [...lost, ...findings], request);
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
}

/** The rules whose cached result must be confirmed by live reads. */
function doubtsAbout(findings: Finding[]): RuleId[] {
  const doubts = rulesOf(findings.filter(isViolation));
  // Only a second claim on a name can close a loop, and the cache may not have the loop's other half yet.
  return findings.some(({ rule }) => rule === 'duplicate-claim') ? [...doubts, 'paasns-loop'] : doubts;
}
