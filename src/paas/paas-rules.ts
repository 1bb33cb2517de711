import { quote } from '../common/text.ts';
import type { Verdict, Violation, Warning } from './catalogue.ts';
import type { Hierarchy } from './hierarchy.ts';
import { lossesOfPaas } from './losses.ts';
import type { Paas, PaasNsRef } from './model.ts';
import { judgeName } from './name-rules.ts';
import { type Declaration, declarationsOf, declares, ownPartOf, stackedOn } from './naming.ts';
import { duplicateClaim } from './paasns-rules.ts';

/** Judges the names that the Paas newly claims: all of them, or on an update those that `old` did not. */
export function judgePaas(paas: Paas, old: Paas | undefined, hierarchy: Hierarchy): Verdict {
  const { facts } = hierarchy;
  const violations: Violation[] = [];
  const warnings: Warning[] = old ? lossesOfPaas(old, paas, facts) : [];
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
    const pattern = source === 'namespaces' ? facts.activeConfig()?.namespacePattern : undefined;
    const own = judgeName({ paas: paas.name, namespace, path, pattern, alreadyClaimed: false }, hierarchy);
    violations.push(...(own.length > 0 ? own : judgeRevived(paas.name, declaration, judged, hierarchy)));
  }
  return { violations, warnings };
}

/** The operator's own PaasNS objects, in the system namespace, only mirror the Paas. */
function teamsRequester(paas: string, namespace: string, hierarchy: Hierarchy): PaasNsRef | undefined {
  return hierarchy.requestersOf(paas, namespace).find((paasNs) => paasNs.namespace !== paas);
}

/** Orphaned PaasNS objects in a newly claimed namespace come to life, and the Paas claims their names too. */
function judgeRevived(
  paas: string,
  { namespace, path }: Declaration,
  judged: Set<string>,
  hierarchy: Hierarchy,
): Violation[] {
  const { facts } = hierarchy;
  return [...stackedOn(paas, [namespace], facts)].flatMap(([revived, parent]) => {
    if (parent === undefined || judged.has(revived) || hierarchy.claims(paas, revived)) return [];
    judged.add(revived);
    const pattern = facts.activeConfig()?.paasNsPattern;
    const cause = `This revives the PaasNS ${quote(ownPartOf(paas, revived))} in ${quote(parent)}; delete that first, or see to this:`;
    return judgeName({ paas, namespace: revived, path, pattern, alreadyClaimed: false }, hierarchy).map(
      (violation) => ({
        ...violation,
        message: `${cause} ${violation.message}`,
      }),
    );
  });
}
