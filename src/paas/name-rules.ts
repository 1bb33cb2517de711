// The rules on a namespace that is newly asked for, by a PaasNS or by a Paas.
import { RE2JS } from 're2js';
import { isDnsLabel, MAX_LABEL_LENGTH } from '../common/names.ts';
import { count, type FieldPath, printable, quote } from '../common/text.ts';
import type { Violation } from './catalogue.ts';
import type { Hierarchy } from './hierarchy.ts';
import { ADOPT_BY } from './model.ts';
import { ownPartOf } from './naming.ts';

export interface NewName {
  paas: string;
  namespace: string;
  path: FieldPath;
  /** The PaasConfig's pattern for the own part. */
  pattern: string | undefined;
  /** The Paas claims the name by other means too. */
  alreadyClaimed: boolean;
}

export function judgeName(name: NewName, hierarchy: Hierarchy): Violation[] {
  const rules = isDnsLabel(name.namespace) ? [failsPattern, alreadyClaimed, notAdoptable] : [notALabel];
  return rules.flatMap((rule) => rule(name, hierarchy) ?? []);
}

function notALabel({ paas, namespace, path }: NewName): Violation {
  const room = MAX_LABEL_LENGTH - (namespace === paas ? 0 : paas.length + 1);
  const problems = [];
  if (namespace.length > MAX_LABEL_LENGTH) {
    const fix =
      room > 0
        ? `Use a name of at most ${count(room, 'character')}, ${namespace.length - MAX_LABEL_LENGTH} fewer than now.`
        : 'Give the Paas a shorter name.';
    problems.push(`has ${namespace.length} characters, and the limit is ${MAX_LABEL_LENGTH}. ${fix}`);
  }
  if (/[^-a-z0-9]|-$/.test(namespace) || problems.length === 0) {
    problems.push('is no DNS label. Use only a-z, 0-9 and "-", and end with a letter or digit.');
  }
  const message = `The resulting namespace ${quote(namespace)} ${problems.join(' It also ')}`;
  return { rule: 'invalid-namespace-name', path, message };
}

function failsPattern({ paas, namespace, path, pattern }: NewName): Violation | undefined {
  if (pattern === undefined) return undefined;
  const ownPart = ownPartOf(paas, namespace);
  if (matches(pattern, ownPart)) return undefined;
  const message = `The name ${quote(ownPart)} does not match this cluster's pattern ${printable(pattern)} (from its PaasConfig). Choose a name that does.`;
  return { rule: 'invalid-namespace-name', path, message };
}

function alreadyClaimed({ paas, namespace, path }: NewName, hierarchy: Hierarchy): Violation | undefined {
  const rivals = hierarchy.claimantsOf(namespace).filter((claimant) => claimant !== paas);
  if (rivals.length === 0) return undefined;
  return {
    rule: 'namespace-already-claimed',
    path,
    message: `The resulting namespace ${quote(namespace)} is already claimed by another Paas. Choose another name.`,
    confidential: `claimed by ${rivals.join(', ')}`,
  };
}

function notAdoptable(name: NewName, hierarchy: Hierarchy): Violation | undefined {
  const { paas, namespace, path } = name;
  const existing = hierarchy.facts.namespace(namespace);
  if (!existing || existing.holder === paas) return undefined;
  if (name.alreadyClaimed && hierarchy.owns(paas, namespace)) return undefined;
  const fix =
    existing.holder || alreadyClaimed(name, hierarchy)
      ? 'Choose another name.'
      : `Choose another name, or if that is what you want, have an admin run: kubectl annotate namespace ${namespace} ${ADOPT_BY}=${paas}`;
  return {
    rule: 'namespace-not-adoptable',
    path,
    message: `The namespace ${quote(namespace)} already exists outside Paas ${quote(paas)}. The operator would take it over, and delete it with this claim. ${fix}`,
    confidential: existing.holder && `held by ${existing.holder}`,
  };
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
