// One tenant's work, and the model of it: each step knows from what the tenant has done which verdict is right.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../../support/cluster.ts';
import { claim, namespace, paas, paasNs, pathOf, pod } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { type Expect, FOR_REAL, insistOn, PATIENCE_MS, WATCH_LAG_MS } from './trial.ts';

/** A name stays reserved for this long, also when its PaasNS is gone. */
const RESERVED_MS = 10_000;

export function stepsOf(cluster: Cluster, name: string, expect: Expect) {
  const home = `${name}-app`;
  const { insist, add, remove } = insistOn(cluster);
  const turnedAway: { rival: object; until: number }[] = [];
  const setGroup = (value: object | null) => insist('PATCH', pathOf(paas(name)), { spec: { groups: { ops: value } } });
  const runAs = (runAsGroup: number) => ({ securityContext: { runAsUser: 1000, runAsGroup } });
  /** The label is what the hold selects a claim by. */
  const untilRecorded = (object, group: number) =>
    eventually(async () => {
      const { annotations, labels } = (await cluster.must('GET', pathOf(object))).metadata;
      return annotations['paasgate.io/fs-group'] === String(group) && labels['paasgate.io/has-group'];
    }, PATIENCE_MS);

  return [
    async function plainVerdicts(id: number) {
      await expect('allowed', paasNs(`${home}/n${id}`, { groups: ['dev'] }));
      await expect('unknown-group', paasNs(`${home}/n${id}`, { groups: ['nobody'] }), FOR_REAL);
      await expect('paasns-wrong-paas', paasNs(`${home}/n${id}`, { paas: 'other' }));
      await expect('paasns-outside-hierarchy', paasNs(`default/n${id}`));
      await expect('2000', pod(`${home}/p${id}`, ['data']));
    },
    async function stackComesAndGoes(id: number) {
      const [parent, child] = [paasNs(`${home}/stack`), paasNs(`${name}-stack/n${id}`)];
      await add(namespace(`${name}-stack`, name));
      if (await expect('allowed', parent, FOR_REAL)) {
        await expect('allowed', child);
        await expect('paasns-loop', paasNs(`${name}-stack/stack`));
      }
      await remove(parent);
      await sleep(WATCH_LAG_MS);
      await expect('paasns-outside-hierarchy', child);
    },
    async function groupComesAndGoes(id: number) {
      const user = paasNs(`${home}/n${id}`, { groups: ['ops'] });
      await setGroup({});
      await expect('allowed', user);
      await setGroup(null);
      await sleep(WATCH_LAG_MS);
      await expect('unknown-group', user);
    },
    async function rivalsCollide(id: number) {
      const [rival, own] = [paas(`${name}-b`, { namespaces: [`c${id}`] }), paasNs(`${home}/b-c${id}`)];
      await expect('allowed', rival);
      if (await expect('allowed', own, FOR_REAL)) await expect('namespace-already-claimed', rival);
      await remove(own);
      turnedAway.push({ rival, until: Date.now() + RESERVED_MS + WATCH_LAG_MS });
      while (turnedAway[0]?.until < Date.now()) await expect('allowed', turnedAway.shift().rival);
    },
    async function claimKeepsItsFirstGroup(id: number) {
      const group = 3000 + id;
      const fresh = claim(`${home}/c${id}`, { storageClassName: 'file' });
      const first = pod(`${home}/p${id}`, [`c${id}`], runAs(group));
      await add(fresh);
      if (await expect(String(group), first, FOR_REAL)) {
        await expect(String(group), pod(`${home}/second`, [`c${id}`], runAs(1)));
        await untilRecorded(fresh, group);
        await eventually(() => cluster.mustKubectl(['replace', '-f', '-'], JSON.stringify(fresh)), PATIENCE_MS);
        await untilRecorded(fresh, group);
      }
      await remove(first);
      await remove(fresh);
    },
    async function shareGetsNoGroup(id: number) {
      const share = claim(`${home}/c${id}`, { storageClassName: 'none' });
      await add(share);
      await expect('no group', pod(`${home}/p${id}`, [`c${id}`]));
      await remove(share);
    },
  ];
}
