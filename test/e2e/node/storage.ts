// The test's CSI drivers, and the work that external-provisioner and external-attacher would do for them.
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../../support/processes.ts';
import { startCsiPlugin } from './csi-plugin.ts';
import { NODE, type NodeCluster } from './node-cluster.ts';

const STORAGE = '/apis/storage.k8s.io/v1';

export interface Driver {
  name: string;
  /** Without one, the driver has no CSIDriver object. */
  fsGroupPolicy?: 'File' | 'None' | 'ReadWriteOnceWithFSType';
  mountGroup?: boolean;
}

/** Each has a StorageClass of the same name, with an fsType. */
export const drivers = {
  File: { name: 'file.csi.test', fsGroupPolicy: 'File' },
  None: { name: 'none.csi.test', fsGroupPolicy: 'None' },
  ReadWriteOnceWithFSType: { name: 'rwo.csi.test', fsGroupPolicy: 'ReadWriteOnceWithFSType' },
  'no CSIDriver': { name: 'bare.csi.test' },
  VOLUME_MOUNT_GROUP: { name: 'mount-group.csi.test', fsGroupPolicy: 'File', mountGroup: true },
} satisfies Record<string, Driver>;

export async function startStorage(cluster: NodeCluster) {
  const all: Driver[] = Object.values(drivers);
  const plugins = await Promise.all(all.map((driver) => startCsiPlugin(driver.name, driver)));
  for (const { name, fsGroupPolicy } of all) {
    const metadata = { name };
    const parameters = { 'csi.storage.k8s.io/fstype': 'ext4' };
    await cluster.must('POST', `${STORAGE}/storageclasses`, { metadata, provisioner: name, parameters });
    const spec = { fsGroupPolicy, attachRequired: false, volumeLifecycleModes: ['Persistent', 'Ephemeral'] };
    if (fsGroupPolicy) await cluster.must('POST', `${STORAGE}/csidrivers`, { metadata, spec });
  }
  await eventually(
    async () => (await cluster.must('GET', `${STORAGE}/csinodes/${NODE}`)).spec.drivers.length === all.length,
  );

  let stopped = false;
  const reconciling = (async () => {
    for (; !stopped; await sleep(300)) await Promise.all([provision(cluster), attach(cluster)]);
  })();
  return {
    async stop() {
      stopped = true;
      await reconciling;
      for (const plugin of plugins) plugin.forceShutdown();
    },
  };
}

async function provision(cluster: NodeCluster) {
  const { items: claims } = await cluster.must('GET', '/api/v1/persistentvolumeclaims');
  for (const { metadata, spec } of claims) {
    const driver = metadata.annotations?.['volume.kubernetes.io/storage-provisioner'];
    if (!driver || spec.volumeName) continue;
    const name = `pvc-${metadata.uid}`;
    // Until the claim is bound, this repeats and is refused as a duplicate.
    await cluster.request('POST', '/api/v1/persistentvolumes', {
      metadata: { name, annotations: { 'pv.kubernetes.io/provisioned-by': driver } },
      spec: {
        capacity: spec.resources.requests,
        accessModes: spec.accessModes,
        storageClassName: spec.storageClassName,
        claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
        csi: { driver, volumeHandle: name, fsType: 'ext4' },
      },
    });
  }
}

/** A driver without a CSIDriver object is taken to need attaching. */
async function attach(cluster: NodeCluster) {
  const { items } = await cluster.must('GET', `${STORAGE}/volumeattachments`);
  for (const { metadata } of items.filter(({ status }) => !status.attached)) {
    await cluster.request('PATCH', `${STORAGE}/volumeattachments/${metadata.name}/status`, {
      status: { attached: true },
    });
  }
}
