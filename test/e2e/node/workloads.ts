import { eventually } from '../../support/processes.ts';
import { BUSYBOX, type NodeCluster } from './node-cluster.ts';
import type { Driver } from './storage.ts';

export const WRITES = 'writes';
export const DENIED = 'Permission denied';
export const SLOW = 120_000;

/** Appends to `file`, and prints WRITES or the cause of the failure. */
export const tryToWrite = (file: string) =>
  `if error=$( (echo text >> ${file}) 2>&1); then echo ${WRITES}; else echo "\${error##*: }"; fi`;

export interface PodPlan {
  /** Without it, the image decides. */
  user?: number;
  image?: string;
  /** More containers. */
  others?: object[];
  script: string;
  /** Each is mounted at /NAME. */
  volumes: { name: string; [source: string]: unknown }[];
  readOnlyMounts?: string[];
  fsGroup?: number;
  labels?: Record<string, string>;
}

export const claimVolume = (claimName: string, name = 'data') => ({ name, persistentVolumeClaim: { claimName } });

export function podFor({
  user,
  image = BUSYBOX,
  others = [],
  script,
  volumes,
  readOnlyMounts = [],
  fsGroup,
  labels,
}: PodPlan) {
  const container = {
    name: 'main',
    image,
    imagePullPolicy: 'Never',
    command: ['sh', '-c', script],
    securityContext: { runAsUser: user },
    volumeMounts: volumes.map(({ name }) => ({ name, mountPath: `/${name}`, readOnly: readOnlyMounts.includes(name) })),
  };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { generateName: 'probe-', labels },
    spec: {
      restartPolicy: 'Never',
      dnsPolicy: 'Default',
      securityContext: { fsGroup },
      containers: [container, ...others],
      volumes,
    },
  };
}

/** A new namespace, and the means to make claims and run Pods in it. */
export async function workspace(cluster: NodeCluster, namespace: string) {
  const path = `/api/v1/namespaces/${namespace}`;
  await cluster.must('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
  await eventually(() => cluster.must('GET', `${path}/serviceaccounts/default`));
  const size = { storage: '1Gi' };

  const createClaim = (name: string, spec: object) =>
    cluster.must('POST', `${path}/persistentvolumeclaims`, {
      metadata: { name },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: size }, ...spec },
    });
  const getClaim = (name: string) => cluster.must('GET', `${path}/persistentvolumeclaims/${name}`);
  const boundClaim = (name: string) =>
    eventually(async () => {
      const claim = await getClaim(name);
      return claim.status.phase === 'Bound' && claim;
    }, SLOW);

  return {
    path,
    getClaim,
    boundClaim,
    /** A claim that the driver will provision. */
    newClaim: (name: string, driver: Driver) => createClaim(name, { storageClassName: driver.name }),
    /** A PV that an admin made, and a claim of the same name on it. */
    async staticClaim(name: string, volume: { accessModes: string[]; csi: object }, accessModes = volume.accessModes) {
      const spec = {
        ...volume,
        capacity: size,
        claimRef: { namespace, name },
        csi: { volumeHandle: name, ...volume.csi },
      };
      await cluster.must('POST', '/api/v1/persistentvolumes', { metadata: { name }, spec });
      await createClaim(name, { volumeName: name, storageClassName: '', accessModes });
      return boundClaim(name);
    },
    /** Runs a Pod to its end and deletes it. Returns the Pod as it was stored, and what it printed. */
    async runPod(plan: PodPlan) {
      const pod = await cluster.must('POST', `${path}/pods`, podFor(plan));
      const url = `${path}/pods/${pod.metadata.name}`;
      await eventually(
        async () => ['Succeeded', 'Failed'].includes((await cluster.must('GET', url)).status.phase),
        SLOW,
      );
      const output: string = (await cluster.must('GET', `${url}/log?container=main`)).trim();
      await cluster.must('DELETE', url);
      return { pod, output };
    },
  };
}
export type Workspace = Awaited<ReturnType<typeof workspace>>;
