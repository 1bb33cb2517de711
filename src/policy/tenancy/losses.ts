// Warnings for a change that takes stacked namespaces with it.
import { count, listOf, printable, quote } from '../../common/text.ts';
import { type Finding, warning } from '../finding.ts';
import { Hierarchy } from './hierarchy.ts';
import type { Paas, PaasFacts, PaasNsRef } from './model.ts';
import { declarationsOf, declares, namespaceFor, stackedOn } from './naming.ts';

const MAX_LISTED = 20;

export function lossesOfPaasNs(deleted: PaasNsRef, before: Hierarchy): Finding[] {
  const paas = before.ownerOf(deleted.namespace);
  if (!paas) return [];
  const isDeleted = ({ name, namespace }: PaasNsRef): boolean =>
    name === deleted.name && namespace === deleted.namespace;
  const after = suppose(before.facts, paas.name, paas, isDeleted);
  const dropped = [namespaceFor(paas.name, deleted.name)];
  return losses(`Deleting PaasNS ${quote(deleted.name)}`, paas.name, dropped, before, after);
}

/** `next` is undefined when the Paas is deleted. */
export function lossesOfPaas(old: Paas, next: Paas | undefined, facts: PaasFacts): Finding[] {
  const dropped = declarationsOf(old, facts)
    .filter(({ source, namespace }) => source !== 'system' && !(next && declares(next, namespace, facts)))
    .map(({ namespace }) => namespace);
  // The operator's own PaasNS objects go when the Paas stops naming them.
  const isOperatorsOwn = ({ namespace }: PaasNsRef): boolean => namespace === old.name;
  const before = suppose(facts, old.name, old, isOperatorsOwn);
  const after = suppose(facts, old.name, next, isOperatorsOwn);
  const quoted = dropped.map((name) => quote(name));
  const change = next ? `Dropping ${listOf(quoted, 3)}` : `Deleting Paas ${quote(old.name)}`;
  return losses(change, old.name, dropped, before, after);
}

function losses(change: string, paas: string, dropped: string[], before: Hierarchy, after: Hierarchy): Finding[] {
  const lost = [...stackedOn(paas, dropped, before.facts)]
    .filter(([namespace, parent]) => parent && before.owns(paas, namespace) && !after.claims(paas, namespace))
    .map(([namespace]) => printable(namespace));
  if (lost.length === 0) return [];
  const message = `${change} also deletes ${count(lost.length, 'stacked namespace')}: ${listOf(lost, MAX_LISTED)}`;
  return [warning('stacked-namespaces-lost', message)];
}

/** The hierarchy as it would be with one Paas replaced and some PaasNS objects gone. */
export function suppose(
  facts: PaasFacts,
  name: string,
  paas: Paas | undefined,
  isGone: (paasNs: PaasNsRef) => boolean,
): Hierarchy {
  return new Hierarchy({
    paas: (wanted) => (wanted === name ? paas : facts.paas(wanted)),
    namespace: (wanted) => facts.namespace(wanted),
    activeConfig: () => facts.activeConfig(),
    paasNsNamed: (wanted, prefix) => facts.paasNsNamed(wanted, prefix).filter((paasNs) => !isGone(paasNs)),
    paasNsIn: (namespace) => facts.paasNsIn(namespace).filter((paasNs) => !isGone(paasNs)),
  });
}
