import { nearest } from '../common/nearest.ts';
import { listOf, quote } from '../common/text.ts';
import type { Verdict, Violation, Warning } from './catalogue.ts';
import type { Hierarchy } from './hierarchy.ts';
import type { Paas, PaasNs } from './model.ts';
import { judgeName } from './name-rules.ts';
import { declares, namespaceFor, stackedOn } from './naming.ts';

/** A PaasNS in a namespace that belongs to a Paas. */
interface Placed {
  paasNs: PaasNs;
  /** What is stored now, on an update. */
  old: PaasNs | undefined;
  paas: Paas;
  /** The namespace that it asks for. */
  target: string;
  /** What else in the Paas asks for that namespace, in words. */
  otherClaim: string | undefined;
  hierarchy: Hierarchy;
}

type Rule = (placed: Placed) => Violation[];

/** An update can change only the spec, so it is judged on that alone and old violations stay editable. */
const UPDATE_RULES: Rule[] = [wrongPaas, unknownGroups];
const CREATE_RULES: Rule[] = [...UPDATE_RULES, paasTerminating, loop, targetName];

/** Finding the nearest key is slow enough to matter in a list of thousands. */
const MAX_SUGGESTIONS = 20;

/** The PaasNS itself may or may not be among the hierarchy's facts. */
export function judgePaasNs(paasNs: PaasNs, old: PaasNs | undefined, hierarchy: Hierarchy): Verdict {
  const paas = hierarchy.ownerOf(paasNs.namespace);
  if (!paas) return { violations: old ? [] : [outsideHierarchy(paasNs)], warnings: [] };

  const target = namespaceFor(paas.name, paasNs.name);
  const isOperatorsOwn =
    paasNs.namespace === paas.name && (paas.namespaces.has(paasNs.name) || paas.capabilities.has(paasNs.name));
  if (isOperatorsOwn) return { violations: [], warnings: [] };

  const otherClaim = old ? undefined : otherClaimOn(target, paasNs, paas, hierarchy);
  const placed = { paasNs, old, paas, target, otherClaim, hierarchy };
  return {
    violations: (old ? UPDATE_RULES : CREATE_RULES).flatMap((rule) => rule(placed)),
    warnings: old ? [] : [...inSystemNamespace(placed), ...duplicate(placed)],
  };
}

function otherClaimOn(target: string, paasNs: PaasNs, paas: Paas, hierarchy: Hierarchy): string | undefined {
  if (declares(paas, target, hierarchy.facts)) return `Paas ${quote(paas.name)} itself`;
  const other = hierarchy.requestersOf(paas.name, target).find(({ namespace }) => namespace !== paasNs.namespace);
  return other && `the PaasNS of this name in ${quote(other.namespace)}`;
}

function outsideHierarchy({ namespace }: PaasNs): Violation {
  return {
    rule: 'paasns-outside-hierarchy',
    path: ['metadata', 'namespace'],
    message:
      `The namespace ${quote(namespace)} belongs to no Paas. Put the PaasNS in a namespace of your own Paas: ` +
      'one named <paas>-<name>, where <name> is in its spec.namespaces, is one of its capabilities, or is another of its PaasNS objects.',
  };
}

function wrongPaas({ paasNs, old, paas }: Placed): Violation[] {
  if (paasNs.paas === undefined || paasNs.paas === paas.name || paasNs.paas === old?.paas) return [];
  const message = `The namespace ${quote(paasNs.namespace)} belongs to Paas ${quote(paas.name)}, not to ${quote(paasNs.paas)}. Set spec.paas to ${quote(paas.name)}.`;
  return [{ rule: 'paasns-wrong-paas', path: ['spec', 'paas'], message }];
}

function unknownGroups({ paasNs, old, paas }: Placed): Violation[] {
  if (paasNs.groups.length === 0) return [];
  const accepted = new Set([...paas.groups, ...(old?.groups ?? [])]);
  const known = listOf(
    paas.groups.map((group) => quote(group)),
    10,
  );
  const violations: Violation[] = [];
  for (const [index, group] of paasNs.groups.entries()) {
    if (accepted.has(group)) continue;
    const guess = violations.length < MAX_SUGGESTIONS ? nearest(group, paas.groups) : undefined;
    const fix = known ? `Use one of ${known}, or add it` : 'Remove it here, or add it';
    const message = `Paas ${quote(paas.name)} has no group ${quote(group)}. ${guess ? `Did you mean ${quote(guess)}? ` : ''}${fix} to the Paas's spec.groups.`;
    violations.push({ rule: 'unknown-group', path: ['spec', 'groups', index], message });
  }
  return violations;
}

function paasTerminating({ paas }: Placed): Violation[] {
  if (!paas.terminating) return [];
  const message = `Paas ${quote(paas.name)} is being deleted, and its namespaces with it. Create the Paas again once it is gone, or use another.`;
  return [{ rule: 'paas-terminating', path: ['metadata', 'namespace'], message }];
}

function loop({ paasNs, paas, target, hierarchy }: Placed): Violation[] {
  if (!stackedOn(paas.name, [target], hierarchy.facts).has(paasNs.namespace)) return [];
  const where =
    target === paasNs.namespace ? 'the namespace that it lives in' : `which ${quote(paasNs.namespace)} is stacked on`;
  const message = `This PaasNS asks for ${quote(target)}, ${where}. The operator would follow that loop forever. Choose another name than ${quote(paasNs.name)}, or another namespace.`;
  return [{ rule: 'paasns-loop', path: ['metadata', 'name'], message }];
}

function targetName({ paas, target, otherClaim, hierarchy }: Placed): Violation[] {
  const pattern = hierarchy.facts.activeConfig()?.paasNsPattern;
  const alreadyClaimed = otherClaim !== undefined;
  return judgeName(
    { paas: paas.name, namespace: target, path: ['metadata', 'name'], pattern, alreadyClaimed },
    hierarchy,
  );
}

function inSystemNamespace({ paasNs, paas }: Placed): Warning[] {
  if (paasNs.namespace !== paas.name) return [];
  const message = `The operator will ${paas.legacy ? 'remove' : 'ignore'} a PaasNS in the system namespace ${quote(paas.name)}. Put it in another namespace of the Paas.`;
  return [{ rule: 'paasns-in-system-namespace', path: ['metadata', 'namespace'], message }];
}

function duplicate({ target, otherClaim }: Placed): Warning[] {
  return otherClaim ? [duplicateClaim(target, otherClaim, ['metadata', 'name'])] : [];
}

export function duplicateClaim(namespace: string, other: string, path: Warning['path']): Warning {
  const message = `${quote(namespace)} is also asked for by ${other}. If you are moving it, remove the old one next.`;
  return { rule: 'duplicate-claim', path, message };
}
