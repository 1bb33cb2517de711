// A ledger lists which Paas was lately allowed to claim which namespace. Replicas share it, and so know of claims that
// are still on their way to storage, or to a cache.
import { groupBy } from '../../common/group-by.ts';
import type { Finding } from '../finding.ts';
import { claimedBy } from './name-rules.ts';
import type { NewClaim } from './new-claims.ts';
import { ownPartOf } from './naming.ts';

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
const ANY_NAME = '*';

/** When each entry was written, by `<paas>/<own part>`. The own part `*` stands for any name of that Paas. */
export type Ledger = Map<string, number>;

/** An entry of another Paas for a name that is claimed now. */
export interface Conflict {
  claim: NewClaim;
  rival: string;
  /** `reserved`: the rival has the name. `busy`: it may have. `expired`: it has the name if its object was stored. */
  state: 'reserved' | 'busy' | 'expired';
}

export function conflictsIn(ledger: Ledger, claims: readonly NewClaim[], now: number): Conflict[] {
  const ageOf = (key: string): number => now - (ledger.get(key) ?? -Infinity);
  return claims.flatMap((claim) =>
    claim.rivals.flatMap((rival): Conflict[] => {
      const ofName = ageOf(keyOf(rival, claim.namespace));
      const age = Math.min(ofName, ageOf(`${rival}/${ANY_NAME}`));
      if (age >= RESERVED_MS) return age < KEPT_MS ? [{ claim, rival, state: 'expired' }] : [];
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
    .map(({ paas, namespace }) => keyOf(paas, namespace))
    .filter((key) => now - (ledger.get(key) ?? 0) >= FRESH_MS);
}

/** Drops old entries, and folds those of a Paas that has too many into one for any name. */
export function compact(ledger: Ledger, now: number): void {
  for (const [key, time] of ledger) if (now - time >= KEPT_MS) ledger.delete(key);
  const byPaas = [...groupBy(ledger, ([key]) => key.slice(0, key.indexOf('/')))];
  const fold = (paas: string, entries: [string, number][]): void => {
    const any = `${paas}/${ANY_NAME}`;
    const latest = entries.reduce((most, [, time]) => Math.max(most, time), ledger.get(any) ?? 0);
    for (const [key] of entries) ledger.delete(key);
    ledger.set(any, latest);
  };
  for (const [paas, entries] of byPaas) {
    const expired = entries.filter(([, time]) => now - time >= RESERVED_MS);
    if (expired.length > MAX_EXPIRED) fold(paas, expired);
  }
  for (const [paas, entries] of byPaas.sort(([, a], [, b]) => b.length - a.length)) {
    if (ledger.size > MAX_ENTRIES) fold(paas, entries);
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

function keyOf(paas: string, namespace: string): string {
  return `${paas}/${ownPartOf(paas, namespace)}`;
}
