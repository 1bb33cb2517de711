// A ledger lists which Paas was lately allowed to claim which namespace. Replicas share it, and so know of claims that
// are still on their way to storage, or to a cache.
import { groupBy } from '../../common/group-by.ts';
import type { Finding } from '../finding.ts';
import { claimedBy } from './name-rules.ts';
import type { NewClaim } from './new-claims.ts';
import { namespaceFor, ownPartOf } from './naming.ts';

/** For this long an entry reserves its name. The API server's other webhooks get ten seconds too, by default. */
export const RESERVED_MS = 10_000;
/** For this long an entry is kept. An informer notices a stalled watch in less than half of it. */
export const KEPT_MS = 60_000;
/** An entry that is younger than this is not renewed, so that a burst of equal requests shares one write. */
const FRESH_MS = 1000;
/** An entry takes 80 bytes at most, and an object's annotations may take 256 KiB. */
const MAX_ENTRIES = 2500;
/** Expired entries of one Paas. Each write carries the whole ledger, so a long batch must not pile them up. */
const MAX_EXPIRED = 100;
/** Homes of one Paas. Each costs a read when a claim is confirmed. */
const MAX_HOMES = 16;
const ANY = '*';
const HOME = '@';

/**
 * When each entry was written. `<paas>/<own part>` is a claimed name, and `<paas>/@<own part>` is a home: a namespace in
 * which a PaasNS asked for such a name. The own part `*` stands for any.
 */
export type Ledger = Map<string, number>;

/** An entry of another Paas for a name that is claimed now. */
export interface Conflict {
  claim: NewClaim;
  rival: string;
  /** `reserved`: the rival has the name. `busy`: it may have. `expired`: it has the name if its object was stored. */
  state: 'reserved' | 'busy' | 'expired';
  /** Where a PaasNS that made an expired entry can be. Undefined if it can be anywhere. */
  homes?: string[];
}

export function conflictsIn(ledger: Ledger, claims: readonly NewClaim[], now: number): Conflict[] {
  const ageOf = (key: string): number => now - (ledger.get(key) ?? -Infinity);
  return claims.flatMap((claim) =>
    claim.rivals.flatMap((rival): Conflict[] => {
      const ofName = ageOf(keyOf(rival, claim.namespace));
      const age = Math.min(ofName, ageOf(`${rival}/${ANY}`));
      if (age >= KEPT_MS) return [];
      if (age >= RESERVED_MS) return [{ claim, rival, state: 'expired', homes: homesOf(ledger, rival) }];
      return [{ claim, rival, state: ofName < RESERVED_MS ? 'reserved' : 'busy' }];
    }),
  );
}

export function violationOf({ claim: { namespace, path }, rival, state }: Conflict): Finding {
  const retry =
    state === 'reserved'
      ? ` That request came just now; if it fails, the name is free within ${RESERVED_MS / 1000} seconds.`
      : '';
  const { message, ...more } = claimedBy([rival], namespace);
  return { severity: 'violation', rule: 'namespace-already-claimed', path, message: message + retry, ...more };
}

/** The keys that must be written to reserve these claims. */
export function keysToWrite(ledger: Ledger, claims: readonly NewClaim[], now: number): string[] {
  return claims
    .flatMap(({ paas, namespace, home }) => [keyOf(paas, namespace), ...(home ? [keyOf(paas, home, HOME)] : [])])
    .filter((key) => now - (ledger.get(key) ?? 0) >= FRESH_MS);
}

/** Drops old entries. Where a Paas has too many names or too many homes, it folds them into one entry for any. */
export function compact(ledger: Ledger, now: number): void {
  for (const [key, time] of ledger) if (now - time >= KEPT_MS) ledger.delete(key);
  const groups = [...groupBy(ledger, ([key]) => key.replace(/[^/@]*$/, ''))];
  const fold = (prefix: string, entries: [string, number][]): void => {
    const latest = entries.reduce((most, [, time]) => Math.max(most, time), ledger.get(prefix + ANY) ?? 0);
    for (const [key] of entries) ledger.delete(key);
    ledger.set(prefix + ANY, latest);
  };
  for (const [prefix, entries] of groups) {
    const expired = entries.filter(([, time]) => now - time >= RESERVED_MS);
    if (prefix.endsWith(HOME) && entries.length > MAX_HOMES) fold(prefix, entries);
    else if (expired.length > MAX_EXPIRED) fold(prefix, expired);
  }
  for (const [prefix, entries] of groups.sort(([, a], [, b]) => b.length - a.length)) {
    if (ledger.size > MAX_ENTRIES) fold(prefix, entries);
  }
}

export function formatLedger(ledger: Ledger): string {
  return [...ledger].map(([key, time]) => `${key} ${time}`).join('\n');
}

/** The entries of `text` and of `known`, each with the later of its times. */
export function mergeLedger(text: string, known: Ledger): Ledger {
  const ledger = new Map(known);
  for (const [, key = '', time] of text.matchAll(/^(\S+) (\d+)$/gm)) {
    ledger.set(key, Math.max(Number(time), ledger.get(key) ?? 0));
  }
  return ledger;
}

function keyOf(paas: string, namespace: string, mark = ''): string {
  return `${paas}/${mark}${ownPartOf(paas, namespace)}`;
}

function homesOf(ledger: Ledger, paas: string): string[] | undefined {
  const prefix = `${paas}/${HOME}`;
  if (ledger.has(prefix + ANY)) return undefined;
  const ownParts = [...ledger.keys()].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
  return ownParts.map((ownPart) => (ownPart ? namespaceFor(paas, ownPart) : paas));
}
