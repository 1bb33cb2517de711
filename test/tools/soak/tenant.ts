// One tenant's work, and the model of it: each step knows from what the tenant has done which verdict is right.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../../support/cluster.ts';
import { claim, collectionOf, namespace, paas, paasNs, pathOf, pod } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';

/** A healthy watch brings a change far sooner. Until then a cache may still allow what the change forbids. */
const WATCH_LAG_MS = 1000;

/** Creates the object, counts its verdict against the expected one, and says whether they agree. */
export type Expect = (expected: string, object: object, query?: string) => Promise<boolean>;
const FOR_REAL = '';

export function stepsOf(cluster: Cluster, name: string, expect: Expect) {
  const home = `${name}-app`;
  /** Repeats a write through any outage. An attempt whose answer was lost may have worked. */
  const insist = (method: string, path: string, body?: object) =>
    eventually(async () => {
      const { status } = await cluster.request(method, path, body);
      return status < 300 || status === { POST: 409, DELETE: 404 }[method];
    }, 120_000);
  const add = (object) => insist('POST', collectionOf(object), object);
  const remove = (object) => insist('DELETE', pathOf(object));
  const setGroup = (value: object | null) => insist('PATCH', pathOf(paas(name)), { spec: { groups: { ops: value } } });
  const runAs = (runAsGroup: number) => ({ securityContext: { runAsUser: 1000, runAsGroup } });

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
    async function rivalsCollide() {
      const [rival, own] = [paas(`${name}-b`, { namespaces: ['c'] }), paasNs(`${home}/b-c`)];
      if (await expect('allowed', own, FOR_REAL)) await expect('namespace-already-claimed', rival);
      await remove(own);
      await expect('allowed', rival);
    },
    async function claimKeepsItsFirstGroup(id: number) {
      const group = 3000 + id;
      const fresh = claim(`${home}/c${id}`, { storageClassName: 'file' });
      const first = pod(`${home}/p${id}`, [`c${id}`], runAs(group));
      await add(fresh);
      if (await expect(String(group), first, FOR_REAL)) {
        await expect(String(group), pod(`${home}/second`, [`c${id}`], runAs(1)));
        await eventually(async () => {
          const { annotations } = (await cluster.must('GET', pathOf(fresh))).metadata;
          return annotations['paasgate.io/fs-group'] === String(group);
        }, 120_000);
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
