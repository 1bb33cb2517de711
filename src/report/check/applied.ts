// The facts as they will be once the files are applied.
import { isDeepStrictEqual } from 'node:util';
import { keyOf } from '../../kube/store.ts';
import { Inventory } from '../../cache/inventory.ts';
import { KINDS } from '../../cache/kinds.ts';
import { isMap, valueAt } from '../../common/untyped.ts';
import { readPaas } from '../../policy/tenancy/model.ts';
import type { PaasObject } from '../../policy/tenancy/objects.schema.ts';
import { Coverage } from '../coverage.ts';
import type { PodFacts } from '../pods.ts';
import { type Entry, identityOf } from './entries.ts';
import type { KubeObject } from './objects.schema.ts';

export interface CheckSnapshot extends PodFacts {
  hasCluster: boolean;
  paasVersion?: string;
  /** What the cluster holds now of the objects in the files, by `identityOf`. */
  stored: ReadonlyMap<string, KubeObject>;
  now: number;
}

export function noCluster(now: number): CheckSnapshot {
  return { inventory: new Inventory(), coverage: new Coverage(), hasCluster: false, stored: new Map(), now };
}

/** Lays the entries over the snapshot's facts, and replaces each entry's object with what would be stored. */
export function applyTo(snapshot: CheckSnapshot, entries: readonly Entry[]): void {
  const { inventory, stored, paasVersion, now } = snapshot;
  const earlier = new Map<string, Entry>();
  for (const entry of entries) {
    if (!entry.store) continue;
    const identity = identityOf(entry);
    entry.object = applied(entry.object, stored.get(identity), now);
    const store = inventory.storeOf(entry.store);
    const item =
      entry.store === 'paas'
        ? readPaas(entry.object as PaasObject, paasVersion)
        : KINDS[entry.store].read(entry.object as never);
    const first = earlier.get(identity);
    if (first && !isDeepStrictEqual(store.get(keyOf(item)), item)) {
      const message = `${placeOf(first)} defines it too, and differently. The later one counts as the fact; check each overlay by itself.`;
      entry.findings.push({ severity: 'warning', rule: 'defined-twice', path: [], message });
    }
    earlier.set(identity, entry);
    store.set(item);
  }
  const configs = [...earlier.values()].filter(({ kind }) => kind === 'PaasConfig');
  activateConfig(snapshot, configs);
}

export function placeOf({ document, at }: Entry): string {
  return [document.file, document.lineOf(at)].filter(Boolean).join(':');
}

/** As `kubectl apply`: what others have set stays, and the fields that only the API server sets are its own. */
function applied(object: KubeObject, stored: KubeObject | undefined, now: number): KubeObject {
  const { uid, deletionTimestamp, creationTimestamp = new Date(now) } = stored?.metadata ?? {};
  const metadata = { ...object.metadata, uid, deletionTimestamp, creationTimestamp };
  if (!stored) return { ...object, metadata };
  const last = lastApplied(stored);
  const merge = (...path: string[]): unknown =>
    threeWay(valueAt(last, ...path), valueAt(stored, ...path), valueAt(object, ...path));
  const shared = ['labels', 'annotations', 'ownerReferences'].map((field) => [field, merge('metadata', field)]);
  // The spec of a Paas is taken whole from the file, since the stored one may be in another version's form.
  const spec = object.kind.startsWith('Paas') ? object.spec : (merge('spec') as object);
  Object.assign(metadata, Object.fromEntries(shared));
  return { ...object, metadata, spec, status: stored.status };
}

function lastApplied({ metadata }: KubeObject): unknown {
  try {
    return JSON.parse(metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'] ?? '');
  } catch {
    return undefined;
  }
}

function threeWay(last: unknown, stored: unknown, wanted: unknown): unknown {
  if (!isMap(stored)) return wanted ?? (last === undefined ? stored : undefined);
  const keptFields = Object.entries(stored).filter(([key]) => !(isMap(last) && Object.hasOwn(last, key)));
  return { ...Object.fromEntries(keptFields), ...(wanted as object | undefined) };
}

/** A file has no status. The operator makes a PaasConfig active if there is no other. */
function activateConfig({ inventory }: CheckSnapshot, configs: Entry[]): void {
  if (inventory.activeConfig()?.active) return;
  const candidates = configs.filter(({ object }) => !valueAt(object, 'status', 'conditions'));
  for (const { name, findings } of candidates) {
    const config = inventory.stores.paasConfigs.get(name);
    if (config && candidates.length === 1) {
      inventory.stores.paasConfigs.set({ ...config, active: true });
    } else {
      const message =
        'There are several PaasConfigs and none is marked active, so no name was checked against a pattern.';
      findings.push({ severity: 'not-checked', rule: 'facts-lacking', path: [], message });
    }
  }
}
