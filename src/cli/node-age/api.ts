// What node-age reads and writes through the API server.
import { applyCall, type Client, hasStatus } from '../../kube/client.ts';
import { parseAges } from '../../node-age/ages-file.ts';
import { type Ages, CONFIG_MAP, formatAges } from '../../node-age/ages.ts';
import type { Change } from '../../node-age/node-store.ts';
import { currentTime, formatTime, parseCalendarTime } from '../../node-age/time.ts';

const CONFIG_MAP_PATH = `/api/v1/namespaces/${CONFIG_MAP.namespace}/configmaps/${CONFIG_MAP.name}`;
export const THE_CONFIG_MAP = `the ConfigMap ${CONFIG_MAP.namespace}/${CONFIG_MAP.name}`;
const MOST_CONFLICTS = 5;

interface NodeMetadata {
  metadata: { name: string; uid: string; creationTimestamp: string };
}

const onlyMetadata = (kind: string): Record<string, string> => ({
  accept: `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`,
});

export async function listAges(client: Client): Promise<Ages> {
  const ages: Ages = new Map();
  const headers = onlyMetadata('PartialObjectMetadataList');
  for await (const { items } of client.pages<NodeMetadata>('/api/v1/nodes', { headers })) {
    // Without Nodes, the API server sends null.
    for (const { metadata } of Array.isArray(items) ? items : []) {
      ages.set(metadata.name, parseCalendarTime(metadata.creationTimestamp));
    }
  }
  return ages;
}

/** The ages in the Job's ConfigMap. There are none before the first save. */
export async function readConfigMap(client: Client): Promise<{ ages: Ages; resourceVersion?: string }> {
  const stored = await client.find<{ metadata: { resourceVersion: string }; data?: Record<string, string> }>(
    CONFIG_MAP_PATH,
  );
  const ages = parseAges(stored?.data?.[CONFIG_MAP.key] ?? '', THE_CONFIG_MAP, currentTime());
  return { ages, resourceVersion: stored?.metadata.resourceVersion };
}

/** Stores what `update` makes of the ConfigMap's ages, and starts over if someone else writes in between. */
export async function updateConfigMap(client: Client, update: (saved: Ages) => Ages): Promise<Ages> {
  for (let conflicts = 0; ; conflicts++) {
    const { ages: saved, resourceVersion } = await readConfigMap(client);
    const ages = update(saved);
    const { name, key } = CONFIG_MAP;
    const metadata = { name, resourceVersion };
    const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { [key]: formatAges(ages) } };
    try {
      // Under another manager's name, a later `save -o configmap | kubectl apply --server-side` would conflict.
      await client.call(CONFIG_MAP_PATH, applyCall(configMap, 'kubectl'));
      return ages;
    } catch (error) {
      if (!hasStatus(error, 409) || conflicts === MOST_CONFLICTS) throw error;
    }
  }
}

/** Puts an Event on a Node whose time was changed in etcd. */
export async function recordChange(client: Client, { name, from, to }: Change): Promise<void> {
  const headers = onlyMetadata('PartialObjectMetadata');
  const node = await client.find<NodeMetadata>(`/api/v1/nodes/${name}`, { headers });
  // The kubeconfig may name another cluster than the one that this etcd belongs to.
  if (node?.metadata.creationTimestamp !== formatTime(to)) {
    throw new Error(`the API server does not show the new time of ${name}; does the kubeconfig name another cluster?`);
  }
  const now = formatTime(currentTime());
  const body = {
    metadata: { generateName: `${name.slice(0, 50).replace(/[-.]+$/, '')}-` },
    involvedObject: { apiVersion: 'v1', kind: 'Node', name, uid: node.metadata.uid },
    type: 'Normal',
    reason: 'CreationTimeChanged',
    message: `Changed the creation time from ${formatTime(from)} to ${formatTime(to)}`,
    source: { component: 'paasgate-node-age' },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  // Kubernetes keeps the Events of cluster-scoped objects in this namespace.
  await client.call('/api/v1/namespaces/default/events', { method: 'POST', body });
}
