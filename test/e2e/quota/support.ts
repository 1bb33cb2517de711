// A cluster with Kubernetes' own quota controller, and paasgate controller with the admission objects that ship.
import { once } from 'node:events';
import { get } from 'node:https';
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import { type Cluster, startCluster } from '../../support/cluster.ts';
import { installController } from '../../support/controller.ts';
import { startControllers } from '../../support/controllers.ts';
import { agentFor } from '../../support/https.ts';
import { collectionOf, GROUP, paas, pod } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { create, register } from '../../support/webhook.ts';

export async function startQuotaCluster() {
  const cluster = await startCluster();
  await installController(cluster);
  const manager = await startControllers(cluster, ['resourcequota-controller', 'namespace-controller']);
  return { cluster, manager, stop: () => manager.stop().then(() => cluster.stop()) };
}

export const registerLender = (cluster: Cluster, lender: { url: string; tls: { ca: string } }) =>
  register(cluster, lender, undefined, 'with-controller/quota.yaml');

/** `limits.cpu=8,pods=2` as an object. */
export const sliceOf = (quota): Record<string, string> =>
  Object.fromEntries(
    quota.metadata.annotations['paasgate.io/slice'].split(',').map((limit: string) => limit.split('=')),
  );

const SUFFIXES = { '': 1000, m: 1, k: 1e6, M: 1e9, G: 1e12, Mi: 1000 * 2 ** 20, Gi: 1000 * 2 ** 30 };

/** A quantity in thousandths. It shares no code with the product's arithmetic. */
export const amountOf = (quantity = '0') => parseInt(quantity) * SUFFIXES[quantity.replace(/^\d+/, '')];

export const sum = (numbers: number[]) => numbers.reduce((all, number) => all + number, 0);

let serial = 0;

export const configMapIn = (namespace: string) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace, name: `c${serial++}` },
});

export const podIn = (namespace: string, limits?: object) =>
  pod(`${namespace}/p${serial++}`, [], { container: { resources: { limits } } });

export const tryCreate = (cluster: Cluster, object) => cluster.request('POST', collectionOf(object), object);

/** Creates a Paas with the namespaces NAME-n0, NAME-n1 and so on, and waits until its quota holds. */
export async function createTeam(cluster: Cluster, name: string, size: number, quota: object, spec = {}) {
  const keys = Array.from({ length: size }, (_, index) => `n${index}`);
  const object = paas(name, { namespaces: keys });
  Object.assign(object.spec, { quota }, spec);
  await create(cluster, object);
  const path = `/apis/${GROUP}/v1alpha2/paas/${name}`;
  const team = {
    path,
    namespaces: keys.map((key) => `${name}-${key}`),
    status: async () => (await cluster.must('GET', path)).status,
    quotas: async (query = '') =>
      (await cluster.must('GET', `/api/v1/resourcequotas?labelSelector=paasgate.io/quota-of=${name}${query}`)).items,
    slices: async (resource: string) => (await team.quotas()).map((quota) => amountOf(sliceOf(quota)[resource]) / 1000),
    /** Resolves to the Ready condition, once it is of the latest spec and has this status. */
    ready: (wanted = 'True') =>
      eventually(async () => {
        const { metadata, status } = await cluster.must('GET', path);
        const ready = status.conditions.find(({ type }) => type === 'Ready');
        return ready.observedGeneration === metadata.generation && ready.status === wanted && ready;
      }, 120_000),
    async change(spec: object, wanted?: string) {
      await cluster.must('PATCH', path, { spec });
      const ready = await team.ready(wanted);
      await team.cached();
      return ready;
    },
    /** The controller's last write to a new quota, which it makes after a quiet second. */
    untracked: () => eventually(async () => (await team.quotas()).every(({ metadata }) => !metadata.managedFields)),
    /** The API server checks quota against its own cache, which lags on a busy machine. */
    cached: () =>
      eventually(async () => isDeepStrictEqual(await team.quotas('&resourceVersion=0'), await team.quotas())),
  };
  await team.ready();
  await team.cached();
  return team;
}
export type Team = Awaited<ReturnType<typeof createTeam>>;

/** Follows every revision of a team's quotas, and keeps the largest sum of the slices of each resource. */
export async function watchSlices(cluster: Cluster, name: string) {
  const path = `/api/v1/resourcequotas?labelSelector=paasgate.io/quota-of=${name}`;
  const url = `${cluster.url}${path}&watch=true&resourceVersion=0&timeoutSeconds=604800`;
  const [response] = await once(get(url, { agent: agentFor(cluster.admin) }), 'response');
  const quotas = new Map<string, object>();
  const watch = {
    revisions: 0,
    peak: {} as Record<string, number>,
    /** The latest revision of each namespace's quota. */
    quotas,
    /** Throws if the watch has broken, or does not catch up. */
    async stop() {
      const { items } = await cluster.must('GET', path);
      const revisionOf = ({ metadata }) => Number(metadata.resourceVersion);
      await eventually(() =>
        items.every((item) => revisionOf(quotas.get(item.metadata.namespace)) >= revisionOf(item)),
      );
      response.destroy();
    },
  };
  createInterface(response)
    .on('error', () => {})
    .on('line', (line) => {
      const { type, object } = JSON.parse(line);
      if (type === 'ERROR') throw new Error(object.message);
      if (type === 'DELETED') quotas.delete(object.metadata.namespace);
      else quotas.set(object.metadata.namespace, object);
      watch.revisions++;
      const slices = [...quotas.values()].map(sliceOf);
      for (const resource of Object.keys(sliceOf(object))) {
        const held = sum(slices.map((slice) => amountOf(slice[resource])));
        watch.peak[resource] = Math.max(watch.peak[resource] ?? 0, held);
      }
    });
  return watch;
}
