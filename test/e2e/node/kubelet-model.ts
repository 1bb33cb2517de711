// Holds our model of kubelet against kubelet. This runs before paasgate is installed.
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { kubeletAction, READ_ONLY } from '../../../src/policy/fsgroup/kubelet.ts';
import { volumeFolder } from './csi-plugin.ts';
import type { NodeCluster } from './node-cluster.ts';
import { type Driver, drivers } from './storage.ts';
import { DENIED, tryToWrite, type Workspace, workspace, WRITES } from './workloads.ts';

const GROUP = 6000;

interface Cell {
  /** The PV's access modes. An inline volume has none. */
  modes?: string[];
  claimModes?: string[];
  fsType?: string;
  readOnly?: 'source' | 'mount' | 'PV';
}

const table: Cell[] = [['ReadWriteOnce'], ['ReadWriteOncePod'], ['ReadWriteMany'], ['ReadOnlyMany'], undefined].flatMap(
  (modes) => [{ modes, fsType: 'ext4' }, { modes }],
);
const footnotes: Cell[] = [
  { modes: ['ReadWriteMany', 'ReadWriteOnce'], claimModes: ['ReadWriteMany'], fsType: 'ext4' },
  { modes: ['ReadWriteOnce'], fsType: 'ext4', readOnly: 'source' },
  { modes: ['ReadWriteOnce'], fsType: 'ext4', readOnly: 'mount' },
  { modes: ['ReadWriteOnce'], fsType: 'ext4', readOnly: 'PV' },
];

export async function testKubeletModel(t, cluster: NodeCluster) {
  const space = await workspace(cluster, 'model');
  const runs = await Promise.all(Object.values(drivers).map((driver) => observe(space, driver)));
  for (const [index, [label, driver]] of Object.entries<Driver>(drivers).entries()) {
    for (const { cell, seen } of runs[index]) {
      const walked = predictsWalk(driver, cell);
      const canWrite = { withoutGroup: DENIED, root: WRITES, withGroup: walked ? WRITES : DENIED };
      const title = `${label}, ${cell.modes ?? 'inline'}, fsType ${cell.fsType ?? 'unset'}`;
      if (cell.readOnly) t.equal(seen.walked, walked, `${title}, readOnly on the ${cell.readOnly}: walked ${walked}`);
      else t.strictSame(seen, { walked, ...canWrite }, `${title}: walked ${walked}`);
    }
  }
}

function predictsWalk(driver: Driver, { modes, fsType, readOnly }: Cell) {
  const mount = {
    policy: driver.fsGroupPolicy,
    takesMountGroup: driver.mountGroup,
    fsType: fsType ? 'set' : 'unset',
    accessModes: modes ?? 'inline',
  } as const;
  return (readOnly === 'source' ? READ_ONLY : kubeletAction(mount)).action === 'walk';
}

/** Mounts one volume for each cell in one Pod, three times over. */
async function observe(space: Workspace, driver: Driver) {
  // kubelet refuses an inline volume of a driver that has no CSIDriver object.
  const cells = [...table, ...footnotes].filter(({ modes }) => modes || driver.fsGroupPolicy);
  const names = cells.map((_, index) => `${driver.name.split('.')[0]}-${index}`);
  const volumes = await Promise.all(cells.map((cell, index) => makeVolume(space, names[index], driver, cell)));
  const readOnlyMounts = names.filter((_, index) => cells[index].readOnly === 'mount');
  const witnesses = names.map((name) => join(volumeFolder(name), 'witness'));
  for (const file of witnesses) writeFileSync(file, '');

  async function writeAs(user: number, fsGroup?: number) {
    const script = names.map((name) => tryToWrite(`/${name}/${user}-${fsGroup}`)).join('\n');
    return (await space.runPod({ user, fsGroup, script, volumes, readOnlyMounts })).output.split('\n');
  }
  const [withoutGroup, root, withGroup] = [await writeAs(2000), await writeAs(0), await writeAs(2000, GROUP)];
  return cells.map((cell, index) => ({
    cell,
    seen: {
      walked: statSync(witnesses[index]).gid === GROUP,
      withoutGroup: withoutGroup[index],
      root: root[index],
      withGroup: withGroup[index],
    },
  }));
}

async function makeVolume(
  space: Workspace,
  name: string,
  driver: Driver,
  { modes, claimModes, fsType, readOnly }: Cell,
) {
  const csi = { driver: driver.name, fsType };
  if (!modes) return { name, csi };
  await space.staticClaim(name, { accessModes: modes, csi: { ...csi, readOnly: readOnly === 'PV' } }, claimModes);
  return { name, persistentVolumeClaim: { claimName: name, readOnly: readOnly === 'source' } };
}
