// Volumes that look new and are not.
import { chownSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { volumeFolder } from './csi-plugin.ts';
import type { NodeCluster } from './node-cluster.ts';
import { drivers } from './storage.ts';
import { claimVolume, workspace } from './workloads.ts';

const UNTOUCHED = ['0:0 755', '999:999 700', '999:999 600'];
const pathsIn = (handle: string) => ['.', 'private', 'private/secret'].map((path) => join(volumeFolder(handle), path));

const ownershipIn = (handle: string) =>
  pathsIn(handle)
    .map((path) => statSync(path))
    .map(({ uid, gid, mode }) => `${uid}:${gid} ${(mode & 0o7777).toString(8)}`);

/** Writes a database's files, as the storage would. */
function fill(handle: string) {
  const [, folder, file] = pathsIn(handle);
  mkdirSync(folder, { mode: 0o700 });
  writeFileSync(file, 'rows', { mode: 0o600 });
  for (const path of [folder, file]) chownSync(path, 999, 999);
}

const databaseOn = (claim: string) => ({
  user: 999,
  script: 'cat /data/private/secret',
  volumes: [claimVolume(claim)],
});

export async function testExistingData(t, cluster: NodeCluster) {
  const space = await workspace(cluster, 'existing');
  const driver = drivers.File.name;
  const handleOf = async (claim: string) => (await space.boundClaim(claim)).spec.volumeName;

  /** Each makes a claim of its name. */
  const histories = {
    async seeded() {
      await space.newClaim('seeded', drivers.File);
      const script = 'cd /data; umask 077; mkdir private; printf rows > private/secret; chown -R 999:999 private';
      await space.runPod({ user: 0, script, volumes: [claimVolume('seeded')] });
    },
    async restored() {
      await cluster.must('POST', '/apis/storage.k8s.io/v1/storageclasses', {
        metadata: { name: 'restoring' },
        provisioner: driver,
        parameters: { fromBackup: 's3://backups/db' },
      });
      await space.newClaim('restored', { name: 'restoring' });
      fill(await handleOf('restored'));
    },
    async imported() {
      fill('imported');
      await cluster.must('POST', '/api/v1/persistentvolumes', {
        metadata: { name: 'imported', annotations: { 'pv.kubernetes.io/provisioned-by': driver } },
        spec: {
          capacity: { storage: '1Gi' },
          accessModes: ['ReadWriteOnce'],
          storageClassName: driver,
          claimRef: { namespace: 'existing', name: 'imported' },
          csi: { driver, volumeHandle: 'imported', fsType: 'ext4' },
        },
      });
      await space.newClaim('imported', drivers.File);
    },
  };
  await Promise.all(
    Object.entries(histories).map(async ([claim, happen]) => {
      await happen();
      const { pod, output } = await space.runPod(databaseOn(claim));
      t.equal(output, 'rows', `a database reads its ${claim} data`);
      t.match(pod.metadata.annotations['paasgate.io/fs-group-reason'], /^existing-data/, 'paasgate said why');
      t.strictSame(ownershipIn(await handleOf(claim)), UNTOUCHED, 'every owner and mode is as it was');
    }),
  );
}

/** Makes a database's volume. Returns the test to run after the install. */
export async function prepareOldVolume(cluster: NodeCluster) {
  const space = await workspace(cluster, 'old');
  await space.staticClaim('database', { accessModes: ['ReadWriteOnce'], csi: { driver: drivers.File.name } });
  fill('database');

  return async (t) => {
    const { pod, output } = await space.runPod(databaseOn('database'));
    t.equal(output, 'rows', 'a non-root Pod mounted it');
    t.ok(pod.metadata.annotations['paasgate.io/fs-group-reason'], 'paasgate saw the Pod, and said why it held back');
    t.strictSame(ownershipIn('database'), UNTOUCHED, 'owners and modes are as they were');

    await space.runPod({ ...databaseOn('database'), labels: { 'paasgate.io/inject': 'always' } });
    const walked = ['0:65532 2775', '999:65532 2770', '999:65532 660'];
    t.strictSame(ownershipIn('database'), walked, 'until its owner opts in');
  };
}
