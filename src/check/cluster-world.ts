import type { Api } from '../cluster/api.ts';
import { keyOf } from '../cluster/store.ts';
import type { Settings } from '../settings/settings.ts';
import { Survey } from '../survey/survey.ts';
import { type Entry, identityOf } from './entries.ts';
import type { KubeObject } from './objects.schema.ts';
import type { World } from './world.ts';

/** Reads what the verdicts on these entries can rest on. */
export async function readClusterWorld(api: Api, entries: readonly Entry[], settings: Settings): Promise<World> {
  const tenancy =
    settings.paas.mode === 'off' ? [] : entries.filter(({ kind }) => kind === 'Paas' || kind === 'PaasNS');
  const workloads = settings.fsGroup.mode === 'off' ? [] : entries.filter(({ store }) => !store);
  const homesOf = (some: Entry[]): string[] => some.map(({ namespace, name }) => namespace ?? name);
  const survey = new Survey(api, homesOf(tenancy), homesOf(workloads));
  const wanted = new Set(entries.map(identityOf));
  const stored = new Map<string, KubeObject>();
  survey.onObject = (kind, object) => {
    const identity = `${kind}/${keyOf(object.metadata)}`;
    if (wanted.has(identity)) stored.set(identity, object as KubeObject);
  };
  if (tenancy.length > 0) await survey.readTenancy();
  if (workloads.length > 0) await Promise.all([survey.readStorage(), survey.readInNamespaces('pods')]);
  const { inventory, coverage, paasVersion } = survey;
  return { inventory, coverage, paasVersion, stored, hasCluster: true, now: Date.now() };
}
