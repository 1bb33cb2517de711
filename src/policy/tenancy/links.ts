// A link is a PaasNS, seen as a step from its own namespace to the one that it asks for. Those that could be part of a
// loop are entered in a ledger of their Paas, so that each is judged together with those that are still in flight.
import { groupBy } from '../../common/group-by.ts';
import { quote } from '../../common/text.ts';
import type { Finding } from '../finding.ts';
import type { Change } from './change.ts';
import type { Hierarchy } from './hierarchy.ts';
import { type Ledger, RESERVED_MS } from './ledger.ts';
import type { PaasFacts, PaasNsRef } from './model.ts';
import { namespaceFor, stackedOn } from './naming.ts';

export interface Link extends PaasNsRef {
  paas: string;
}

/**
 * A loop goes on through a PaasNS in the namespace that is asked for. One can be admitted there only if something else
 * claims that namespace too, or else it is stored there already.
 */
export function riskyLinkOf(change: Change, findings: Finding[], hierarchy: Hierarchy): Link | undefined {
  if (change.kind !== 'PaasNS' || change.operation !== 'CREATE') return undefined;
  const { name, namespace } = change.object;
  const paas = hierarchy.ownerOf(namespace)?.name;
  // No PaasNS can ask for the system namespace, so no loop passes through it.
  if (!paas || paas === namespace) return undefined;
  const isSecond = findings.some(({ rule }) => rule === 'duplicate-claim');
  const isRisky = isSecond || hierarchy.facts.paasNsIn(namespaceFor(paas, name)).length > 0;
  return isRisky ? { paas, namespace, name } : undefined;
}

/** A link that is older is stored, or never will be. */
export function dropExpired(ledger: Ledger, now: number): void {
  for (const [key, time] of ledger) if (now - time >= RESERVED_MS) ledger.delete(key);
}

/** The links in a ledger, whose keys are `<namespace>/<name>`. */
export function linksIn(ledger: Ledger): PaasNsRef[] {
  return [...ledger.keys()].map((key) => {
    const [namespace = '', name = ''] = key.split('/');
    return { namespace, name };
  });
}

export function closesLoop({ paas, namespace, name }: Link, inFlight: PaasNsRef[], facts: PaasFacts): boolean {
  const byHome = groupBy(inFlight, (link) => link.namespace);
  const paasNsIn = (home: string): PaasNsRef[] => [...facts.paasNsIn(home), ...(byHome.get(home) ?? [])];
  return stackedOn(paas, [namespaceFor(paas, name)], { paasNsIn }).has(namespace);
}

export function loopViolation({ paas, namespace, name }: Link): Finding {
  const message = `This PaasNS asks for ${quote(namespaceFor(paas, name))}, which a request of just now stacks ${quote(namespace)} on. The operator would follow that loop forever. Choose another name or namespace; if that request fails, try again in ${RESERVED_MS / 1000} seconds.`;
  return { severity: 'violation', rule: 'paasns-loop', path: ['metadata', 'name'], message };
}
