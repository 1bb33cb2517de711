import { fieldName, quote } from '../../common/text.ts';
import type { Inventory } from '../../cache/inventory.ts';
import type { HeldNamespace, PaasNs } from '../../policy/tenancy/model.ts';
import { isUnder } from '../../policy/tenancy/naming.ts';
import { type Change, judge } from '../../policy/tenancy/policy.ts';
import type { Coverage } from '../coverage.ts';
import type { ReportedFinding } from '../finding.ts';
import { seesAllClaimsOn } from '../unknowns.ts';

export interface Facts {
  inventory: Inventory;
  coverage: Coverage;
}

/** Judges each stored object as if it were created today. `only` confines that to some namespaces and their Paas. */
export function auditTenancy(facts: Facts, allPaasNs: readonly PaasNs[], only?: readonly string[]): ReportedFinding[] {
  const { inventory } = facts;
  const isWanted = (namespace: string): boolean => only?.includes(namespace) ?? true;
  const wantedPaas = only && new Set(only.flatMap((namespace) => inventory.hierarchy.claimantsOf(namespace)));
  const allPaas = inventory.stores.paas.values().filter(({ name }) => wantedPaas?.has(name) ?? true);
  return [
    ...allPaas.flatMap((object) => findingsOn({ kind: 'Paas', apiVersion: '', object }, facts)),
    ...allPaasNs
      .filter(({ namespace }) => isWanted(namespace))
      .flatMap((object) => findingsOn({ kind: 'PaasNS', apiVersion: '', object }, facts)),
    ...orphanedNamespaces(facts)
      .filter(({ name }) => isWanted(name))
      .map(orphanFinding),
  ];
}

function findingsOn(change: Change, { inventory, coverage }: Facts): ReportedFinding[] {
  const namespace = change.kind === 'PaasNS' ? change.object.namespace : undefined;
  const object = { kind: change.kind, namespace, name: change.object.name };
  const { violations, warnings } = judge(change, inventory.hierarchy);
  return (
    [...violations, ...warnings]
      // A PaasNS that goes with its Paas has done nothing wrong.
      .filter(({ rule }) => rule !== 'paas-terminating')
      .map(({ severity, rule, path, message, confidential }) => {
        if (rule === 'paasns-outside-hierarchy' && !seesAllClaimsOn(namespace ?? '', coverage)) {
          const doubt = 'No Paas that you may read claims its namespace.';
          return { severity: 'not-checked', rule: 'facts-lacking', object, message: doubt };
        }
        // Whoever runs this has read the other Paas with their own rights.
        const whole = confidential ? `${message} (It is ${confidential}.)` : message;
        return { severity, rule, object, field: fieldName(path), message: whole };
      })
  );
}

/** The namespaces that name a Paas as their holder, while it does not ask for them. */
export function orphanedNamespaces({ inventory, coverage }: Facts): HeldNamespace[] {
  return inventory.stores.namespaces.values().filter(({ name, holder = '' }) => {
    return isUnder(holder, name) && seesAllClaimsOn(name, coverage) && !inventory.hierarchy.claims(holder, name);
  });
}

function orphanFinding({ name, holder = '' }: HeldNamespace): ReportedFinding {
  const message = `It is marked as held by Paas ${quote(holder)}, which does not exist or does not ask for it. The operator may delete it.`;
  return { severity: 'warning', rule: 'orphaned-namespace', object: { kind: 'Namespace', name }, message };
}
