// The rules on a namespace that is newly asked for, by a PaasNS or by a Paas.
import { isDnsLabel, MAX_LABEL_LENGTH } from '../../common/names.ts';
import { count, type FieldPath, printable, quote } from '../../common/text.ts';
import { type Finding, warning } from '../finding.ts';
import type { Deny, Rule } from './catalogue.ts';
import type { Hierarchy } from './hierarchy.ts';
import { ADOPT_BY, type Paas, type PaasNsRef } from './model.ts';
import { declares, ownPartOf, prefixesOf } from './naming.ts';

export interface NewName {
  hierarchy: Hierarchy;
  paas: Paas;
  /** The namespace that is asked for. */
  target: string;
  path: FieldPath;
  /** The PaasConfig's pattern that the name must match, without its Paas's prefix. */
  pattern?: 'paasNsPattern' | 'namespacePattern';
  /** The PaasNS that asks, if one does. */
  paasNs?: PaasNsRef;
}

export const NAME_RULES: Rule<NewName>[] = [
  ['invalid-namespace-name', (name, deny) => (isDnsLabel(name.target) ? failsPattern : notALabel)(name, deny)],
  ['namespace-already-claimed', alreadyClaimed],
  ['namespace-not-adoptable', notAdoptable],
];

/** Describes the other object of the same Paas that asks for a PaasNS's namespace, if there is one. */
export function otherClaimOn({ hierarchy, paas, target, paasNs }: NewName): string | undefined {
  if (!paasNs) return undefined;
  if (declares(paas, target, hierarchy.facts)) return `Paas ${quote(paas.name)} itself`;
  const other = hierarchy.supportersOf(paas.name, target).find(({ namespace }) => namespace !== paasNs.namespace);
  return other && `the PaasNS of this name in ${quote(other.namespace)}`;
}

export function duplicateClaim(namespace: string, other: string, path: FieldPath): Finding {
  const message = `${quote(namespace)} is also asked for by ${other}. If you are moving it, remove the old one next.`;
  return warning('duplicate-claim', message, path);
}

function notALabel({ paas, target, path }: NewName, deny: Deny): void {
  const room = MAX_LABEL_LENGTH - (target === paas.name ? 0 : paas.name.length + 1);
  const problems = [];
  if (target.length > MAX_LABEL_LENGTH) {
    const fix =
      room > 0
        ? `Use a name of at most ${count(room, 'character')}, ${target.length - MAX_LABEL_LENGTH} fewer than now.`
        : 'Give the Paas a shorter name.';
    problems.push(`has ${target.length} characters, and the limit is ${MAX_LABEL_LENGTH}. ${fix}`);
  }
  if (/[^-a-z0-9]|-$/.test(target) || problems.length === 0) {
    problems.push('is no DNS label. Use only a-z, 0-9 and "-", and end with a letter or digit.');
  }
  deny(path, `The resulting namespace ${quote(target)} ${problems.join(' It also ')}`);
}

function failsPattern({ hierarchy, paas, target, path, pattern: which }: NewName, deny: Deny): void {
  const pattern = which && hierarchy.facts.activeConfig()?.[which];
  const ownPart = ownPartOf(paas.name, target);
  // The match is unanchored, as in Go.
  if (!pattern || pattern.test(ownPart)) return;
  const message = `The name ${quote(ownPart)} does not match this cluster's pattern ${printable(pattern.pattern())} (from its PaasConfig). Choose a name that does.`;
  deny(path, message);
}

function rivalsFor({ hierarchy, paas, target }: NewName): string[] {
  // No namespace can have a longer name, and each hyphen in it would cost a look-up.
  if (target.length > MAX_LABEL_LENGTH) return [];
  return prefixesOf(target).filter((rival) => rival !== paas.name && hierarchy.claims(rival, target));
}

function alreadyClaimed(name: NewName, deny: Deny): void {
  const rivals = rivalsFor(name);
  if (rivals.length === 0) return;
  const { message, ...more } = claimedBy(rivals, name.target);
  deny(name.path, message, more);
}

export function claimedBy(rivals: string[], namespace: string): Pick<Finding, 'message' | 'confidential' | 'taken'> {
  return {
    message: `The resulting namespace ${quote(namespace)} is already claimed by another Paas. Choose another name.`,
    confidential: `claimed by ${rivals.join(', ')}`,
    taken: { namespace, isAdoptable: false },
  };
}

function notAdoptable(name: NewName, deny: Deny): void {
  const { hierarchy, paas, target, path } = name;
  const existing = hierarchy.facts.namespace(target);
  if (!existing || existing.holder === paas.name) return;
  if (!existing.holder && otherClaimOn(name) && hierarchy.owns(paas.name, target)) return;
  const taken = { namespace: target, isAdoptable: !existing.holder && rivalsFor(name).length === 0 };
  const fix = taken.isAdoptable
    ? `Choose another name, or if that is what you want, have an admin run: kubectl annotate namespace ${target} ${ADOPT_BY}=${paas.name}`
    : 'Choose another name.';
  const message = `The namespace ${quote(target)} already exists outside Paas ${quote(paas.name)}. The operator would take it over, and delete it with this claim. ${fix}`;
  deny(path, message, { taken, confidential: existing.holder && `held by ${existing.holder}` });
}
