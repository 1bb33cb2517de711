// The rules on a namespace that is newly asked for, by a PaasNS or by a Paas.
import { RE2JS } from 're2js';
import { isDnsLabel, MAX_LABEL_LENGTH } from '../../common/names.ts';
import { count, type FieldPath, printable, quote } from '../../common/text.ts';
import { type Finding, warning } from '../finding.ts';
import type { Problem, Rule } from './catalogue.ts';
import type { Hierarchy } from './hierarchy.ts';
import { ADOPT_BY, type Paas, type PaasNsRef } from './model.ts';
import { declares, ownPartOf, prefixesOf } from './naming.ts';

export interface NewName {
  hierarchy: Hierarchy;
  paas: Paas;
  /** The namespace that is asked for. */
  target: string;
  path: FieldPath;
  /** Which of the PaasConfig's patterns holds for the own part. */
  pattern?: 'paasNsPattern' | 'namespacePattern';
  /** The PaasNS that asks, if one does. */
  paasNs?: PaasNsRef;
}

export const NAME_RULES: Rule<NewName>[] = [
  ['invalid-namespace-name', (name) => (isDnsLabel(name.target) ? failsPattern(name) : notALabel(name))],
  ['namespace-already-claimed', alreadyClaimed],
  ['namespace-not-adoptable', notAdoptable],
];

/** What else in the Paas asks for the name that a PaasNS asks for, in words. */
export function otherClaimOn({ hierarchy, paas, target, paasNs }: NewName): string | undefined {
  if (!paasNs) return undefined;
  if (declares(paas, target, hierarchy.facts)) return `Paas ${quote(paas.name)} itself`;
  const other = hierarchy.requestersOf(paas.name, target).find(({ namespace }) => namespace !== paasNs.namespace);
  return other && `the PaasNS of this name in ${quote(other.namespace)}`;
}

export function duplicateClaim(namespace: string, other: string, path: FieldPath): Finding {
  const message = `${quote(namespace)} is also asked for by ${other}. If you are moving it, remove the old one next.`;
  return warning('duplicate-claim', message, path);
}

function notALabel({ paas, target, path }: NewName): Problem[] {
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
  return [{ path, message: `The resulting namespace ${quote(target)} ${problems.join(' It also ')}` }];
}

function failsPattern({ hierarchy, paas, target, path, pattern: which }: NewName): Problem[] {
  const pattern = which && hierarchy.facts.activeConfig()?.[which];
  if (pattern === undefined) return [];
  const ownPart = ownPartOf(paas.name, target);
  if (matches(pattern, ownPart)) return [];
  const message = `The name ${quote(ownPart)} does not match this cluster's pattern ${printable(pattern)} (from its PaasConfig). Choose a name that does.`;
  return [{ path, message }];
}

function alreadyClaimed({ hierarchy, paas, target, path }: NewName): Problem[] {
  // No namespace can have a longer name, and each hyphen in it would cost a look-up.
  if (target.length > MAX_LABEL_LENGTH) return [];
  const rivals = prefixesOf(target).filter((rival) => rival !== paas.name && hierarchy.claims(rival, target));
  if (rivals.length === 0) return [];
  const message = `The resulting namespace ${quote(target)} is already claimed by another Paas. Choose another name.`;
  return [{ path, message, confidential: `claimed by ${rivals.join(', ')}` }];
}

function notAdoptable(name: NewName): Problem[] {
  const { hierarchy, paas, target, path } = name;
  const existing = hierarchy.facts.namespace(target);
  if (!existing || existing.holder === paas.name) return [];
  if (otherClaimOn(name) && hierarchy.owns(paas.name, target)) return [];
  const fix =
    existing.holder || alreadyClaimed(name).length > 0
      ? 'Choose another name.'
      : `Choose another name, or if that is what you want, have an admin run: kubectl annotate namespace ${target} ${ADOPT_BY}=${paas.name}`;
  const message = `The namespace ${quote(target)} already exists outside Paas ${quote(paas.name)}. The operator would take it over, and delete it with this claim. ${fix}`;
  return [{ path, message, confidential: existing.holder && `held by ${existing.holder}` }];
}

/** A PaasConfig has two patterns, so a few places hold all that are in use. */
const MAX_COMPILED = 8;
const compiled = new Map<string, RE2JS | undefined>();

/** Unanchored, as in Go. A pattern that does not compile is the admin's fault, and must not lock all teams out. */
function matches(pattern: string, text: string): boolean {
  if (!compiled.has(pattern)) {
    if (compiled.size === MAX_COMPILED) compiled.clear();
    try {
      compiled.set(pattern, RE2JS.compile(pattern));
    } catch {
      compiled.set(pattern, undefined);
    }
  }
  return compiled.get(pattern)?.test(text) ?? true;
}
