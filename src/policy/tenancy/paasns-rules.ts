import { nearest } from '../../common/nearest.ts';
import { listOf, quote } from '../../common/text.ts';
import { type Finding, type RuleId, warning } from '../finding.ts';
import { applyRules, type Deny, type Rule } from './catalogue.ts';
import type { Hierarchy } from './hierarchy.ts';
import type { PaasNs } from './model.ts';
import { duplicateClaim, NAME_RULES, type NewName, otherClaimOn } from './name-rules.ts';
import { namespaceFor } from './naming.ts';
import { judgeRevived } from './revival.ts';

/** A PaasNS in a namespace that belongs to a Paas. */
interface Placed extends NewName {
  paasNs: PaasNs;
  /** What is stored now, on an update. */
  old: PaasNs | undefined;
}

/** An update can change only the spec, so it is judged on that alone and old violations stay editable. */
const UPDATE_RULES: Rule<Placed>[] = [
  ['paasns-wrong-paas', wrongPaas],
  ['unknown-group', unknownGroups],
];
const CREATE_RULES: Rule<Placed>[] = [
  ...UPDATE_RULES,
  ['paas-terminating', paasTerminating],
  ['paasns-loop', loop],
  ...NAME_RULES,
];

const NAME = ['metadata', 'name'];
const NAMESPACE = ['metadata', 'namespace'];
/** Only this many unknown groups get a "Did you mean", which is slow in a list of thousands. */
const MAX_SUGGESTIONS = 20;

/** The PaasNS itself may or may not be among the hierarchy's facts. With `only`, no other rule is run. */
export function judgePaasNs(paasNs: PaasNs, old: PaasNs | undefined, hierarchy: Hierarchy, only?: RuleId[]): Finding[] {
  const paas = hierarchy.ownerOf(paasNs.namespace);
  if (!paas) return old ? [] : [outsideHierarchy(paasNs)];

  const isOperatorsOwn =
    paasNs.namespace === paas.name && (paas.namespaces.has(paasNs.name) || paas.capabilities.has(paasNs.name));
  if (isOperatorsOwn) return [];

  const target = namespaceFor(paas.name, paasNs.name);
  const placed: Placed = { hierarchy, paas, target, path: NAME, pattern: 'paasNsPattern', paasNs, old };
  const violations = applyRules(old ? UPDATE_RULES : CREATE_RULES, placed, only);
  if (old ?? only) return violations;
  return [...(violations.length > 0 ? violations : judgeRevived(placed)), ...warningsOf(placed, violations)];
}

function outsideHierarchy({ namespace }: PaasNs): Finding {
  return {
    severity: 'violation',
    rule: 'paasns-outside-hierarchy',
    path: NAMESPACE,
    message:
      `The namespace ${quote(namespace)} belongs to no Paas. Put the PaasNS in a namespace of your own Paas, ` +
      'such as <paas>-<name> for a name in its spec.namespaces.',
  };
}

function wrongPaas({ paasNs, old, paas }: Placed, deny: Deny): void {
  if (paasNs.paas === undefined || paasNs.paas === paas.name || paasNs.paas === old?.paas) return;
  const message = `The namespace ${quote(paasNs.namespace)} belongs to Paas ${quote(paas.name)}, not to ${quote(paasNs.paas)}. Set spec.paas to ${quote(paas.name)}.`;
  deny(['spec', 'paas'], message);
}

function unknownGroups({ paasNs, old, paas }: Placed, deny: Deny): void {
  if (paasNs.groups.every((group) => paas.groups.has(group))) return;
  const keys = [...paas.groups];
  const quoted = keys.map((key) => quote(key));
  const fix =
    keys.length > 0 ? `Use one of ${listOf(quoted, 10)}, or have it added` : 'Remove it here, or have it added';
  const standing = new Set(old?.groups);
  const unknown = [...paasNs.groups.entries()].filter(([, group]) => !paas.groups.has(group) && !standing.has(group));
  for (const [rank, [index, group]] of unknown.entries()) {
    const guess = rank < MAX_SUGGESTIONS ? nearest(group, keys) : undefined;
    const message = `Paas ${quote(paas.name)} has no group ${quote(group)}. ${guess ? `Did you mean ${quote(guess)}? ` : ''}${fix} to the Paas's spec.groups.`;
    deny(['spec', 'groups', index], message);
  }
}

function paasTerminating({ paas }: Placed, deny: Deny): void {
  if (!paas.terminating) return;
  const message = `Paas ${quote(paas.name)} is being deleted, and its namespaces with it. Use another Paas, or wait until this one has been created anew.`;
  deny(NAMESPACE, message);
}

function loop({ paasNs, paas, target, hierarchy }: Placed, deny: Deny): void {
  if (!hierarchy.isStackedOn(paas.name, paasNs.namespace, target)) return;
  const where =
    target === paasNs.namespace ? 'the namespace that it lives in' : `which ${quote(paasNs.namespace)} is stacked on`;
  const message = `This PaasNS asks for ${quote(target)}, ${where}. The operator would follow that loop forever. Choose another name than ${quote(paasNs.name)}, or another namespace.`;
  deny(NAME, message);
}

function warningsOf(placed: Placed, violations: readonly Finding[]): Finding[] {
  const { paasNs, paas, target } = placed;
  const warnings: Finding[] = [];
  if (paasNs.namespace === paas.name) {
    const message = `The operator will ${paas.legacy ? 'remove' : 'ignore'} a PaasNS in the system namespace ${quote(paas.name)}. Put it in another namespace of the Paas.`;
    warnings.push(warning('paasns-in-system-namespace', message, NAMESPACE));
  }
  // In a loop, the advice to remove the other claim would delete this PaasNS's own namespace.
  const otherClaim = !violations.some(({ rule }) => rule === 'paasns-loop') && otherClaimOn(placed);
  if (otherClaim) warnings.push(duplicateClaim(target, otherClaim, NAME));
  return warnings;
}
