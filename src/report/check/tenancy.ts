import { keyOf } from '../../kube/store.ts';
import { quote } from '../../common/text.ts';
import { applyRules } from '../../policy/tenancy/catalogue.ts';
import { type Change, readChange } from '../../policy/tenancy/change.ts';
import { judgeLimit } from '../../policy/tenancy/limit.ts';
import { suppose } from '../../policy/tenancy/losses.ts';
import { type Paas, type PaasNs, type PaasNsRef, readPaas, readPaasConfig } from '../../policy/tenancy/model.ts';
import { NAME_RULES } from '../../policy/tenancy/name-rules.ts';
import { declares, isUnder, namespaceFor, prefixesOf } from '../../policy/tenancy/naming.ts';
import type { PaasConfigObject } from '../../policy/tenancy/objects.schema.ts';
import { enforce, judge, type PaasSettings } from '../../policy/tenancy/policy.ts';
import type { Finding, RuleId } from '../../policy/finding.ts';
import { auditConfig } from '../audit/tenancy.ts';
import type { ReportedFinding } from '../finding.ts';
import { seesAllClaimsOn } from '../coverage.ts';
import { type Entry, identityOf } from './entries.ts';
import { placeOf, type CheckSnapshot } from './applied.ts';

/** Judges each Paas and PaasNS against all the others, so that their order in the files does not matter. */
export class TenancyCheck {
  private readonly newPaasNs = new Set<string>();
  /** On the cluster's active PaasConfig, unless the files replace it. */
  readonly configFindings: ReportedFinding[];
  /** Thousands of PaasNS objects may ask for one namespace, and their list is searched only once. */
  private readonly allNew = new Map<readonly PaasNsRef[], boolean>();
  private readonly namespaces = new Map<string, Entry>();

  constructor(
    private readonly snapshot: CheckSnapshot,
    entries: readonly Entry[],
    private readonly settings: PaasSettings,
  ) {
    const active = snapshot.inventory.activeConfig();
    const isInFiles = entries.some(({ kind, name }) => kind === 'PaasConfig' && name === active?.name);
    this.configFindings = isInFiles ? [] : auditConfig(active);
    for (const entry of entries) {
      if (entry.kind === 'Namespace') this.namespaces.set(entry.name, entry);
      if (entry.kind === 'PaasNS' && !snapshot.stored.has(identityOf(entry))) this.newPaasNs.add(keyOf(entry));
    }
  }

  findingsOn(entry: Entry): Finding[] {
    const { kind, namespace, object } = entry;
    if (this.settings.mode === 'off') return [];
    if (kind === 'PaasConfig') return readPaasConfig(object as PaasConfigObject).findings;
    if (kind !== 'Paas' && kind !== 'PaasNS') return [];
    if (entry.isNamespaceGuessed) return [notChecked('It has no namespace. Pass --namespace.')];
    const oldObject = this.snapshot.stored.get(identityOf(entry));
    const request = { operation: oldObject ? 'UPDATE' : 'CREATE', namespace, object, oldObject };
    const change = readChange(kind, request, this.snapshot.paasVersion);
    const findings =
      change.kind === 'Paas'
        ? this.checkPaas(change)
        : [
            ...this.checkPaasNs(change),
            ...judgeLimit(change, this.snapshot.inventory.hierarchy, this.settings.maxNamespaces),
          ];
    const advised = findings.map((found) => ({ ...found, message: found.message + this.adviceOn(found, entry) }));
    return enforce(advised, this.settings);
  }

  private checkPaas(change: Change & { kind: 'Paas' }): Finding[] {
    const { inventory } = this.snapshot;
    const { name } = change.object;
    // The Paas's new PaasNS objects can only be created after it, and get findings of their own.
    const comesLater = (paasNs: PaasNsRef): boolean =>
      this.isNew(paasNs) && isUnder(name, paasNs.namespace) && inventory.hierarchy.claims(name, paasNs.namespace);
    const before = suppose(inventory, name, change.old, comesLater);
    return [...judge(change, before), ...judgeLimit(change, before, this.settings.maxNamespaces)];
  }

  private checkPaasNs(change: Change & { kind: 'PaasNS' }): Finding[] {
    const { inventory, hasCluster } = this.snapshot;
    const { object: paasNs, old } = change;
    const owner = inventory.hierarchy.ownerOf(paasNs.namespace);
    if (!owner && !this.isSurelyOutside(paasNs)) {
      const fix = hasCluster
        ? 'You may not read all that could claim it.'
        : 'Add the Paas to the files, or pass --cluster.';
      const unknown = notChecked(`No Paas is known for the namespace ${quote(paasNs.namespace)}. ${fix}`);
      return [...(old ? [] : this.invalidInAnyCase(paasNs)), unknown];
    }
    const findings = judge(change, inventory.hierarchy);
    if (!owner || old) return findings;
    const target = namespaceFor(owner.name, paasNs.name);
    const isSecondClaim = has(findings, 'duplicate-claim') || has(findings, 'paasns-loop');
    if (isSecondClaim) return [...this.jointTakeover(owner, target, findings), ...findings];
    if (inventory.paasNsIn(target).every((other) => this.isNew(other))) return findings;
    // Stored PaasNS objects in the target are orphans until this one comes, so it is judged on facts without itself.
    return judge(
      change,
      suppose(inventory, owner.name, owner, (other) => keyOf(other) === keyOf(paasNs)),
    );
  }

  /** Files that hold a Paas are taken to hold its PaasNS objects too, or a typo in a namespace would never show. */
  private isSurelyOutside({ namespace, paas: named }: PaasNs): boolean {
    const { inventory, coverage, hasCluster } = this.snapshot;
    if (hasCluster) return seesAllClaimsOn(namespace, coverage);
    const prefixes = prefixesOf(namespace);
    const isKnown = (paas: string): boolean => inventory.paas(paas) !== undefined;
    const holder = inventory.namespace(namespace)?.holder;
    if (holder) return !prefixes.includes(holder) || isKnown(holder);
    if (named !== undefined && (isKnown(named) || prefixes.includes(named))) return isKnown(named);
    return prefixes.some(isKnown) || (prefixes.length === 1 && inventory.stores.paas.size > 0);
  }

  /** With `spec.paas`, the resulting name is known without the Paas. */
  private invalidInAnyCase({ paas: named, name }: PaasNs): Finding[] {
    if (named === undefined) return [];
    const paas = readPaas({ apiVersion: '', metadata: { name: named } });
    return this.violationsOf('invalid-namespace-name', paas, namespaceFor(named, name));
  }

  /** A second PaasNS may ask for an existing namespace that a stored one claims. Two new ones cannot excuse each other. */
  private jointTakeover(paas: Paas, target: string, findings: Finding[]): Finding[] {
    const { inventory } = this.snapshot;
    if (has(findings, 'namespace-not-adoptable') || declares(paas, target, inventory)) return [];
    const requesters = inventory.hierarchy.supportersOf(paas.name, target);
    const areAllNew = this.allNew.get(requesters) ?? requesters.every((other) => this.isNew(other));
    this.allNew.set(requesters, areAllNew);
    return areAllNew ? this.violationsOf('namespace-not-adoptable', paas, target) : [];
  }

  private violationsOf(rule: RuleId, paas: Paas, target: string): Finding[] {
    const { hierarchy } = this.snapshot.inventory;
    return applyRules(NAME_RULES, { hierarchy, paas, target, path: ['metadata', 'name'] }, [rule]);
  }

  /** Advice that the webhook cannot give, since it knows of no files. */
  private adviceOn({ rule, taken }: Finding, { namespace = '' }: Entry): string {
    const { inventory, hasCluster } = this.snapshot;
    const written = taken?.isAdoptable && this.namespaces.get(taken.namespace);
    if (written) return ` (or write that annotation on the Namespace at ${placeOf(written)})`;
    if (rule !== 'paasns-outside-hierarchy') return '';
    if (inventory.hierarchy.claimantsOf(namespace).length > 1) return ' Here, two Paas claim it; settle that first.';
    return hasCluster ? '' : ' If that is defined elsewhere, add its file or pass --cluster.';
  }

  private isNew(paasNs: PaasNsRef): boolean {
    return this.newPaasNs.has(keyOf(paasNs));
  }
}

function has(findings: Finding[], wanted: RuleId): boolean {
  return findings.some(({ rule }) => rule === wanted);
}

function notChecked(message: string): Finding {
  return { severity: 'not-checked', rule: 'facts-lacking', path: ['metadata', 'namespace'], message };
}
