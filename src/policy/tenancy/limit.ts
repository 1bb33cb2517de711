import { count, quote } from '../../common/text.ts';
import type { Finding } from '../finding.ts';
import type { Change } from './change.ts';
import type { Hierarchy } from './hierarchy.ts';
import { declarationsOf, stackedOn } from './naming.ts';
import { askedForBy } from './new-claims.ts';

/** The rule of `paas.maxNamespaces`. A Paas that is over the limit stays editable, as long as it asks for nothing new. */
export function judgeLimit(change: Change, hierarchy: Hierarchy, limit: number | undefined): Finding[] {
  if (limit === undefined) return [];
  const { paas, asked = [] } = askedForBy(change, hierarchy) ?? {};
  if (!paas) return [];
  const home = change.kind === 'PaasNS' ? change.object.namespace : undefined;
  const added = asked.filter(({ namespace }) =>
    hierarchy.supportersOf(paas.name, namespace).every((other) => other.namespace === home),
  );
  const last = added.at(-1);
  if (!last) return [];
  const roots = [...declarationsOf(paas, hierarchy.facts), ...added].map(({ namespace }) => namespace);
  if (stackedOn(paas.name, roots, hierarchy.facts, limit).size <= limit) return [];
  const message = `Paas ${quote(paas.name)} may have ${count(limit, 'namespace')} at most, and this asks for more. Remove one that you no longer need, or ask an admin to raise paas.maxNamespaces.`;
  return [{ severity: 'violation', rule: 'too-many-namespaces', path: last.path, message }];
}
