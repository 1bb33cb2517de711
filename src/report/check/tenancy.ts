import { keyOf } from '../../kube/store.ts';
import { quote } from '../../common/text.ts';
import { applyRules, type Verdict, type Violation } from '../../policy/tenancy/catalogue.ts';
import { suppose } from '../../policy/tenancy/losses.ts';
import { ADOPT_BY, type Paas, type PaasNs, type PaasNsRef, readPaas, readPaasNs } from '../../policy/tenancy/model.ts';
import { NAME_RULES } from '../../policy/tenancy/name-rules.ts';
import { declarationsOf, declares, isUnder, namespaceFor, prefixesOf } from '../../policy/tenancy/naming.ts';
import type { PaasNsObject, PaasObject } from '../../policy/tenancy/objects.schema.ts';
import { enforce, judge, type PaasSettings } from '../../policy/tenancy/policy.ts';
import type { Finding } from '../../policy/finding.ts';
import { seesAllClaimsOn } from '../unknowns.ts';
import { type Entry, identityOf } from './entries.ts';
import { placeOf, type World } from './applied.ts';

/** Judges each Paas and PaasNS against all the others, so that their order in the files does not matter. */
export class TenancyCheck {
  private readonly newPaasNs = new Set<string>();
  private readonly namespaces = new Map<string, Entry>();

  constructor(
    private readonly world: World,
    entries: readonly Entry[],
    private readonly settings: PaasSettings,
  ) {
    for (const entry of entries) {
      if (entry.kind === 'Namespace') this.namespaces.set(entry.name, entry);
      if (entry.kind === 'PaasNS' && !world.stored.has(identityOf(entry))) this.newPaasNs.add(keyOf(entry));
    }
  }

  findingsOn(entry: Entry): Finding[] {
    if (this.settings.mode === 'off') return [];
    if (entry.kind === 'Paas') return this.checkPaas(entry);
    return entry.kind === 'PaasNS' ? this.checkPaasNs(entry) : [];
  }

  private checkPaas(entry: Entry): Finding[] {
    const { inventory, paasVersion, stored } = this.world;
    const before = stored.get(identityOf(entry));
    const old = before && readPaas(before as PaasObject, paasVersion);
    const paas = readPaas(entry.object as PaasObject, paasVersion);
    const change = { kind: 'Paas', apiVersion: entry.object.apiVersion, object: paas, old } as const;
    // Its own new PaasNS objects can only come after it, and answer for themselves.
    const comesLater = (paasNs: PaasNsRef): boolean =>
      this.isNew(paasNs) &&
      isUnder(paas.name, paasNs.namespace) &&
      inventory.hierarchy.claims(paas.name, paasNs.namespace);
    const verdict = judge(change, suppose(inventory, paas.name, old, comesLater));
    const declared = verdict.violations.length > 0 ? declarationsOf(paas, inventory) : [];
    const targets = new Map(declared.map(({ path, namespace }) => [path.join(), namespace]));
    return this.grade(verdict, (violation) =>
      this.adviceOnTakeover(violation, paas.name, targets.get(violation.path.join())),
    );
  }

  private checkPaasNs(entry: Entry): Finding[] {
    const { inventory, stored, hasCluster } = this.world;
    const { namespace = '', object } = entry;
    if (entry.isNamespaceGuessed) return [notChecked('It has no namespace. Pass --namespace.')];
    const before = stored.get(identityOf(entry));
    const old = before && readPaasNs(before as PaasNsObject, namespace);
    const paasNs = readPaasNs(object as PaasNsObject, namespace);
    const change = { kind: 'PaasNS', apiVersion: object.apiVersion, object: paasNs, old } as const;
    const owner = inventory.hierarchy.ownerOf(namespace);
    if (!owner && !this.isSurelyOutside(paasNs)) {
      const fix = hasCluster
        ? 'You may not read all that could claim it.'
        : 'Add the Paas to the files, or pass --cluster.';
      const violations = old ? [] : this.invalidInAnyCase(paasNs);
      return [
        ...this.grade({ violations, warnings: [] }),
        notChecked(`No Paas is known for the namespace ${quote(namespace)}. ${fix}`),
      ];
    }
    let verdict = judge(change, inventory.hierarchy);
    if (!owner) return this.grade(verdict, () => this.adviceOnOutside(namespace));
    const target = namespaceFor(owner.name, paasNs.name);
    const mayRevive = !old && inventory.paasNsIn(target).some((other) => !this.isNew(other));
    if (mayRevive || isDuplicate(verdict)) {
      // Other claims may stand only on this one. Looking again without it is too slow to do for every PaasNS.
      verdict = judge(
        change,
        suppose(inventory, owner.name, owner, (other) => keyOf(other) === keyOf(paasNs)),
      );
      verdict.violations.push(...this.jointTakeover(paasNs, owner, verdict));
    }
    return this.grade(verdict, (violation) => this.adviceOnTakeover(violation, owner.name, target));
  }

  /** Files that hold a Paas are taken to hold its PaasNS objects too, or no slip in a namespace would ever show. */
  private isSurelyOutside({ namespace, paas: named }: PaasNs): boolean {
    const { inventory, coverage, hasCluster } = this.world;
    if (hasCluster) return seesAllClaimsOn(namespace, coverage);
    const prefixes = prefixesOf(namespace);
    const isKnown = (paas: string): boolean => inventory.paas(paas) !== undefined;
    const holder = inventory.namespace(namespace)?.holder;
    if (holder) return !prefixes.includes(holder) || isKnown(holder);
    if (named !== undefined && (isKnown(named) || prefixes.includes(named))) return isKnown(named);
    return prefixes.some(isKnown) || (prefixes.length === 1 && inventory.stores.paas.size > 0);
  }

  /** With `spec.paas`, the resulting name is known without the Paas. */
  private invalidInAnyCase({ paas: named, name }: PaasNs): Violation[] {
    if (named === undefined) return [];
    const paas = readPaas({ apiVersion: '', metadata: { name: named } });
    return this.violationsOf('invalid-namespace-name', paas, namespaceFor(named, name));
  }

  /** A second claim may share a namespace that the first has. Of two new ones, though, neither is the first. */
  private jointTakeover({ name }: PaasNs, paas: Paas, verdict: Verdict): Violation[] {
    const { inventory } = this.world;
    const namespace = namespaceFor(paas.name, name);
    const isJoint =
      isDuplicate(verdict) &&
      !verdict.violations.some(({ rule }) => rule === 'namespace-not-adoptable') &&
      !declares(paas, namespace, inventory) &&
      inventory.hierarchy.requestersOf(paas.name, namespace).every((other) => this.isNew(other));
    return isJoint ? this.violationsOf('namespace-not-adoptable', paas, namespace) : [];
  }

  private violationsOf(rule: Violation['rule'], paas: Paas, target: string): Violation[] {
    const { hierarchy } = this.world.inventory;
    return applyRules(NAME_RULES, { hierarchy, paas, target, path: ['metadata', 'name'] }, new Set([rule]));
  }

  /** `adviceOn` adds what the webhook cannot say, since it knows of no files. */
  private grade({ violations, warnings }: Verdict, adviceOn?: (violation: Violation) => string): Finding[] {
    const advised = violations.map((violation) => ({
      ...violation,
      message: violation.message + (adviceOn?.(violation) ?? ''),
    }));
    const enforced = enforce({ violations: advised, warnings }, this.settings);
    return [...enforced.violations, ...enforced.warnings];
  }

  private adviceOnOutside(namespace: string): string {
    const { inventory, hasCluster } = this.world;
    if (inventory.hierarchy.claimantsOf(namespace).length > 1) return ' Here, two Paas claim it; settle that first.';
    return hasCluster ? '' : ' If that is defined elsewhere, add its file or pass --cluster.';
  }

  private adviceOnTakeover({ message }: Violation, paas: string, target = ''): string {
    const written = message.endsWith(`${target} ${ADOPT_BY}=${paas}`) && this.namespaces.get(target);
    return written ? ` (or write that annotation on the Namespace at ${placeOf(written)})` : '';
  }

  private isNew(paasNs: PaasNsRef): boolean {
    return this.newPaasNs.has(keyOf(paasNs));
  }
}

function isDuplicate({ warnings }: Verdict): boolean {
  return warnings.some(({ rule }) => rule === 'duplicate-claim');
}

function notChecked(message: string): Finding {
  return { severity: 'not-checked', rule: 'facts-lacking', path: ['metadata', 'namespace'], message };
}
