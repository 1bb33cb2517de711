import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Cluster } from '../../support/cluster.ts';
import type { Controller } from '../../support/controller.ts';
import { GROUP, pathOf } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';

export const RBAC = '/apis/rbac.authorization.k8s.io/v1';
export const HOLDER = `${GROUP}/managed-by-paas`;
export const RELEASED = 'paasgate.io/released';
/** kube-controller-manager waits 5 s before it empties a namespace, and then asks for every kind. */
export const PATIENCE_MS = 120_000;

/** A Paas with one namespace, to which the user of the same name has access. */
export const team = (name: string, spec = {}) => ({
  apiVersion: `${GROUP}/v1alpha2`,
  kind: 'Paas',
  metadata: { name },
  spec: { requestor: name, quota: {}, namespaces: { home: {} }, groups: { all: { users: [name] } }, ...spec },
});

/** Waits until `read` gives what is expected, and otherwise fails with the difference. */
export async function becomes(t, read: () => unknown, expected: unknown, message: string) {
  let last;
  await eventually(async () => isDeepStrictEqual((last = await read()), expected), PATIENCE_MS).catch(() => {});
  t.strictSame(last, expected, message);
}

export function observe(cluster: Cluster) {
  const get = (object) => cluster.must('GET', pathOf(object));
  /** The Ready condition, if it is about the object as it is now. */
  const readiness = async (object) => {
    const { metadata, status } = await get(object);
    const ready = status?.conditions?.find(({ type }) => type === 'Ready');
    return ready?.observedGeneration === metadata.generation ? ready : undefined;
  };
  return {
    get,
    readiness,
    reasonOf: async (object) => (await readiness(object))?.reason,
    async ready(...objects) {
      for (const object of objects) {
        await eventually(async () => {
          const condition = await readiness(object);
          if (condition?.status !== 'True') throw new Error(`${object.metadata.name}: ${condition?.message}`);
          return true;
        }, PATIENCE_MS);
      }
    },
    /** `absent`, `terminating`, `active`, or why it is released. */
    async stateOf(name: string) {
      const { status, body } = await cluster.request('GET', `/api/v1/namespaces/${name}`);
      if (status === 404) return 'absent';
      return body.metadata.deletionTimestamp ? 'terminating' : (body.metadata.labels[RELEASED] ?? 'active');
    },
    /** The subjects of each binding in a namespace. */
    async accessTo(name: string) {
      const { items } = await cluster.must('GET', `${RBAC}/namespaces/${name}/rolebindings`);
      return Object.fromEntries(items.map((binding) => [binding.metadata.name, subjectsOf(binding)]));
    },
    /** Asks the API server's own authorizer. */
    async may(user: string, verb: string, resource: string, namespace?: string, groups: string[] = []) {
      const spec = { user, groups, resourceAttributes: { verb, resource, namespace } };
      return (await cluster.must('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec })).status
        .allowed;
    },
  };
}

export const subjectsOf = ({ subjects }) => subjects.map(({ kind, name }) => `${kind} ${name}`);

/** Waits until the leader has nothing left to do, and has had nothing for a moment. */
export async function untilIdle(controller: Controller) {
  const reconciles = () => controller.metric('paasgate_controller_reconciles_total');
  await eventually(async () => {
    const before = await reconciles();
    await sleep(300);
    const busy = ['queue_depth', 'standby'].map((name) => controller.metric(`paasgate_controller_${name}`));
    return before > 0 && (await Promise.all(busy)).every((value) => value === 0) && (await reconciles()) === before;
  }, PATIENCE_MS);
}
