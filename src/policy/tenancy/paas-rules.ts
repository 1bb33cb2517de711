import { quote } from '../../common/text.ts';
import type { Finding } from '../finding.ts';
import { applyRules } from './catalogue.ts';
import type { Hierarchy } from './hierarchy.ts';
import { lossesOfPaas } from './losses.ts';
import type { Paas, PaasNsRef } from './model.ts';
import { duplicateClaim, NAME_RULES, type NewName } from './name-rules.ts';
import { type Declaration, declarationsOf, declares } from './naming.ts';
import { judgeRevived } from './revival.ts';

/** Judges the names that the Paas newly claims: all of them, or on an update those that `old` did not. */
export function judgePaas(paas: Paas, old: Paas | undefined, hierarchy: Hierarchy): Finding[] {
  const { facts } = hierarchy;
  const violations: Finding[] = [];
  const warnings: Finding[] = old ? lossesOfPaas(old, paas, facts) : [];
  const added: Declaration[] = [];
  const declarations = declarationsOf(paas, facts);
  for (const declaration of declarations) {
    const { namespace, path } = declaration;
    if (old && declares(old, namespace, facts)) continue;
    const requester = old && teamsRequester(paas.name, namespace, hierarchy);
    if (requester) warnings.push(duplicateClaim(namespace, `a PaasNS in ${quote(requester.namespace)}`, path));
    else added.push(declaration);
  }

  const judged = new Set(declarations.map(({ namespace }) => namespace));
  for (const declaration of added) {
    const { namespace, path, source } = declaration;
    const pattern = source === 'namespaces' ? 'namespacePattern' : undefined;
    const name: NewName = { hierarchy, paas, target: namespace, path, pattern };
    const own = applyRules(NAME_RULES, name);
    violations.push(...(own.length > 0 ? own : judgeRevived(name, judged)));
  }
  return [...violations, ...warnings];
}

/** A team's PaasNS that asks for the namespace. Those in the system namespace are the operator's copies of the Paas. */
function teamsRequester(paas: string, namespace: string, hierarchy: Hierarchy): PaasNsRef | undefined {
  return hierarchy.requestersOf(paas, namespace).find((paasNs) => paasNs.namespace !== paas);
}
