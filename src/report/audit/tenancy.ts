import { fieldName, quote } from '../../common/text.ts';
import type { Finding } from '../../policy/finding.ts';
import type { Hierarchy } from '../../policy/tenancy/hierarchy.ts';
import type { HeldNamespace, Paas, PaasConfig, PaasNs } from '../../policy/tenancy/model.ts';
import { isUnder } from '../../policy/tenancy/naming.ts';
import { judgePaas } from '../../policy/tenancy/paas-rules.ts';
import { judgePaasNs } from '../../policy/tenancy/paasns-rules.ts';
import type { ObjectName, ReportedFinding } from '../finding.ts';
import { type Facts, seesAllClaimsOn } from '../coverage.ts';

/** Judges each stored object as if it were created today. `only` confines that to some namespaces and their Paas. */
export function auditTenancy(facts: Facts, allPaasNs: readonly PaasNs[], only?: readonly string[]): ReportedFinding[] {
  const { inventory } = facts;
  const { hierarchy } = inventory;
  const isWanted = (namespace: string): boolean => only?.includes(namespace) ?? true;
  const wantedPaas = only && new Set(only.flatMap((namespace) => hierarchy.claimantsOf(namespace)));
  return [
    ...auditConfig(inventory.activeConfig()),
    ...inventory.stores.paas
      .values()
      .filter(({ name, terminating }) => !terminating && (wantedPaas?.has(name) ?? true))
      .flatMap((paas) => {
        const findings = judgePaas(paas, undefined, hierarchy).map((found) => spareHolder(found, paas, hierarchy));
        return report({ kind: 'Paas', name: paas.name }, findings);
      }),
    ...allPaasNs
      .filter(({ namespace, terminating }) => !terminating && isWanted(namespace))
      .flatMap((paasNs) => auditPaasNs(paasNs, facts)),
    ...orphanedNamespaces(facts)
      .filter(({ name }) => isWanted(name))
      .map(orphanFinding),
  ];
}

export function auditConfig(config: PaasConfig | undefined): ReportedFinding[] {
  return config ? report({ kind: 'PaasConfig', name: config.name }, config.findings) : [];
}

function auditPaasNs(paasNs: PaasNs, { inventory: { hierarchy }, coverage }: Facts): ReportedFinding[] {
  const { namespace, name } = paasNs;
  const object = { kind: 'PaasNS', namespace, name };
  const paas = hierarchy.ownerOf(namespace);
  if (!paas && !seesAllClaimsOn(namespace, coverage)) {
    const message = 'No Paas that you may read claims its namespace.';
    return [{ severity: 'not-checked', rule: 'facts-lacking', object, message }];
  }
  // A PaasNS that is deleted along with its Paas has done nothing wrong.
  const findings = judgePaasNs(paasNs, undefined, hierarchy).filter(({ rule }) => rule !== 'paas-terminating');
  return report(object, paas ? findings.map((found) => spareHolder(found, paas, hierarchy)) : findings);
}

/** In a collision, the Paas that holds the namespace is in the right, and must not be told to give it up. */
function spareHolder(finding: Finding, paas: Paas, hierarchy: Hierarchy): Finding {
  const namespace = finding.taken?.namespace;
  if (namespace === undefined || hierarchy.facts.namespace(namespace)?.holder !== paas.name) return finding;
  const message = `Paas ${quote(paas.name)} holds the namespace ${quote(namespace)} and keeps it. Another Paas claims it too, and must drop its claim.`;
  return { ...finding, severity: 'warning', message };
}

function report(object: ObjectName, findings: Finding[]): ReportedFinding[] {
  return findings.map(({ severity, rule, path, message, confidential }) => {
    return { severity, rule, object, field: fieldName(path), message, confidential };
  });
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
