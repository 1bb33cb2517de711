import type { Client } from '../../kube/client.ts';
import { keyOf } from '../../kube/store.ts';
import type { Settings } from '../../policy/settings.ts';
import { Snapshot } from '../snapshot.ts';
import { type Entry, identityOf } from './entries.ts';
import type { KubeObject } from './objects.schema.ts';
import type { CheckSnapshot } from './applied.ts';

/** Reads those objects of the cluster that the verdicts on these entries depend on. */
export async function readCluster(
  client: Client,
  entries: readonly Entry[],
  settings: Settings,
): Promise<CheckSnapshot> {
  const tenancy =
    settings.paas.mode === 'off' ? [] : entries.filter(({ kind }) => kind === 'Paas' || kind === 'PaasNS');
  const workloads = settings.fsGroup.mode === 'off' ? [] : entries.filter(({ store }) => !store);
  const homesOf = (some: Entry[]): string[] => some.map(({ namespace, name }) => namespace ?? name);
  const snapshot = new Snapshot(client, homesOf(tenancy), homesOf(workloads));
  const wanted = new Set(entries.map(identityOf));
  const stored = new Map<string, KubeObject>();
  snapshot.onObject = (kind, object) => {
    const identity = `${kind}/${keyOf(object.metadata)}`;
    if (wanted.has(identity)) stored.set(identity, object as KubeObject);
  };
  if (tenancy.length > 0) await snapshot.readTenancy();
  if (workloads.length > 0) await Promise.all([snapshot.readStorage(), snapshot.readInNamespaces('pods')]);
  const { inventory, coverage, paasVersion } = snapshot;
  return { inventory, coverage, paasVersion, stored, hasCluster: true, now: Date.now() };
}
