// Orphaned PaasNS objects in a newly claimed namespace come to life, and the Paas then claims their names too.
import { quote } from '../../common/text.ts';
import type { Finding } from '../finding.ts';
import { applyRules } from './catalogue.ts';
import type { PaasNsRef } from './model.ts';
import { NAME_RULES, type NewName } from './name-rules.ts';
import { namespaceFor } from './naming.ts';

/** `judged` holds the names that need no second look, and gains those that are judged here. */
export function judgeRevived(name: NewName, judged?: Set<string>): Finding[] {
  const { hierarchy, paas, path } = name;
  const { facts } = hierarchy;
  if (facts.paasNsIn(name.target).length === 0 || hierarchy.claims(paas.name, name.target)) return [];
  const seen = (judged ?? new Set<string>()).add(name.target);
  const revived = [name.target];

  function judgeOrphan({ name: ownPart, namespace }: PaasNsRef): Finding[] {
    const target = namespaceFor(paas.name, ownPart);
    if (seen.has(target)) {
      if (!hierarchy.isStackedOn(paas.name, namespace, target)) return [];
      const message = 'It closes a loop, which the operator would follow forever.';
      return [{ severity: 'violation', rule: 'paasns-loop', path, message }];
    }
    if (hierarchy.claims(paas.name, target)) return [];
    seen.add(target);
    const found = applyRules(NAME_RULES, { hierarchy, paas, target, path, pattern: 'paasNsPattern' });
    // The walk stops at a refused namespace: it may be another tenant's, whose PaasNS objects must not be named.
    if (found.length === 0) revived.push(target);
    return found;
  }

  const violations: Finding[] = [];
  for (const namespace of revived) {
    for (const orphan of facts.paasNsIn(namespace)) {
      const cause = `This revives the orphaned PaasNS ${quote(orphan.name)} in ${quote(namespace)}; delete that one first.`;
      for (const found of judgeOrphan(orphan)) violations.push({ ...found, message: `${cause} ${found.message}` });
    }
  }
  return violations;
}
