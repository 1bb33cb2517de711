import { fieldName, quote } from '../common/text.ts';
import type { Inventory } from '../facts/inventory.ts';
import type { HeldNamespace, PaasNs } from '../paas/model.ts';
import { isUnder } from '../paas/naming.ts';
import { type Change, judge } from '../paas/policy.ts';
import type { Coverage } from '../survey/coverage.ts';
import { graded, type Remark } from '../survey/remark.ts';
import { seesAllClaimsOn } from '../survey/unknowns.ts';

export interface Facts {
  inventory: Inventory;
  coverage: Coverage;
}

/** Judges each stored object as if it were created today. `only` confines that to some namespaces and their Paas. */
export function auditTenancy(facts: Facts, allPaasNs: readonly PaasNs[], only?: readonly string[]): Remark[] {
  const { inventory } = facts;
  const isWanted = (namespace: string): boolean => only?.includes(namespace) ?? true;
  const wantedPaas = only && new Set(only.flatMap((namespace) => inventory.hierarchy.claimantsOf(namespace)));
  const allPaas = inventory.stores.paas.values().filter(({ name }) => wantedPaas?.has(name) ?? true);
  return [
    ...allPaas.flatMap((object) => remarksOn({ kind: 'Paas', apiVersion: '', object }, facts)),
    ...allPaasNs
      .filter(({ namespace }) => isWanted(namespace))
      .flatMap((object) => remarksOn({ kind: 'PaasNS', apiVersion: '', object }, facts)),
    ...orphanedNamespaces(facts)
      .filter(({ name }) => isWanted(name))
      .map(orphanRemark),
  ];
}

function remarksOn(change: Change, { inventory, coverage }: Facts): Remark[] {
  const namespace = change.kind === 'PaasNS' ? change.object.namespace : undefined;
  const object = { kind: change.kind, namespace, name: change.object.name };
  return (
    graded(judge(change, inventory.hierarchy))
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

function orphanRemark({ name, holder = '' }: HeldNamespace): Remark {
  const message = `It is marked as held by Paas ${quote(holder)}, which does not exist or does not ask for it. The operator may delete it.`;
  return { severity: 'warning', rule: 'orphaned-namespace', object: { kind: 'Namespace', name }, message };
}
