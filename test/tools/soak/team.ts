// One team's round under a shared quota: ask for a namespace, fill the total exactly, go past it, and give all back.
import { setTimeout as sleep } from 'node:timers/promises';
import { podIn, type Team, tryCreate } from '../../e2e/quota/support.ts';
import type { Cluster } from '../../support/cluster.ts';
import { paasNs, pathOf } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { type Expect, insistOn, PATIENCE_MS, WATCH_LAG_MS } from './trial.ts';

/** In cores. Most are larger than a namespace's even share of what is left by then. */
const SIZES = [9, 1, 5, 2, 1, 2];
export const CORES = SIZES.reduce((all, size) => all + size);

export async function quotaVerdictOn(cluster: Cluster, pod: object) {
  const { status, body } = await tryCreate(cluster, pod);
  if (status === 201) return 'allowed';
  return /exceeded quota: .*, used: /.test(body.message) ? 'over quota' : `failed: ${status} ${body.message}`;
}

export function roundOf(cluster: Cluster, team: Team, expect: Expect) {
  const { insist, add, remove } = insistOn(cluster);

  /** False if a create got no verdict, so that what is used is not known. */
  async function fill(namespaces: string[], id: number) {
    const podAt = (index: number, cpu: string) => podIn(namespaces[(id + index * index) % namespaces.length], { cpu });
    for (const index of SIZES.keys()) {
      const pod = podAt(index, String(SIZES[(id + index) % SIZES.length]));
      if (!(await expect('allowed', pod))) return false;
    }
    return expect('over quota', podAt(2, '1m'));
  }

  async function drain(namespaces: string[], mayHaveLeaked: boolean) {
    for (const namespace of namespaces) await insist('DELETE', `/api/v1/namespaces/${namespace}/pods`);
    // Kubernetes goes on counting a create that was admitted and never stored, for up to five minutes.
    for (const { metadata } of mayHaveLeaked ? await eventually(team.quotas, PATIENCE_MS) : []) {
      const path = `/api/v1/namespaces/${metadata.namespace}/resourcequotas/${metadata.name}/status`;
      if (namespaces.includes(metadata.namespace))
        await insist('PATCH', path, { status: { used: { 'limits.cpu': 0 } } });
    }
    const isEmpty = ({ status }) => status.used['limits.cpu'] === '0';
    await eventually(async () => (await team.quotas()).every(isEmpty), PATIENCE_MS);
    await sleep(WATCH_LAG_MS);
  }

  return async (id: number) => {
    const request = paasNs(`${team.namespaces[0]}/r${id}`);
    await add(request);
    const added = await eventually(async () => {
      const { status } = await cluster.must('GET', pathOf(request));
      return status.conditions[0].status === 'True' && status.namespace;
    }, PATIENCE_MS);
    const namespaces = [added, ...team.namespaces];
    await drain(namespaces, !(await fill(namespaces, id)));
    await remove(request);
  };
}
