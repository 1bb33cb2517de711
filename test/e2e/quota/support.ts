// A cluster with Kubernetes' own quota controller, and paasgate controller with the admission objects that ship.
import { type Cluster, startCluster } from '../../support/cluster.ts';
import { installController } from '../../support/controller.ts';
import { startControllers } from '../../support/controllers.ts';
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

export const sum = (numbers: number[]) => numbers.reduce((all, number) => all + number, 0);

let serial = 0;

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
    quotas: async () =>
      (await cluster.must('GET', `/api/v1/resourcequotas?labelSelector=paasgate.io/quota-of=${name}`)).items,
    /** Of a resource that is counted in whole numbers. */
    slices: async (resource: string) => (await team.quotas()).map((quota) => Number(sliceOf(quota)[resource])),
    /** Resolves to the Ready condition, once it is of the latest spec and has this status. */
    ready: (wanted = 'True') =>
      eventually(async () => {
        const { metadata, status } = await cluster.must('GET', path);
        const ready = status.conditions.find(({ type }) => type === 'Ready');
        return ready.observedGeneration === metadata.generation && ready.status === wanted && ready;
      }, 120_000),
    async change(spec: object, wanted?: string) {
      await cluster.must('PATCH', path, { spec });
      return team.ready(wanted);
    },
  };
  await team.ready();
  return team;
}
export type Team = Awaited<ReturnType<typeof createTeam>>;
