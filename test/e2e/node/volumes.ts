// What a workload's owner sees once paasgate is installed.
import { chownSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/processes.ts';
import { volumeFolder } from './csi-plugin.ts';
import type { NodeCluster } from './node-cluster.ts';
import { drivers } from './storage.ts';
import { claimVolume, DENIED, tryToWrite, workspace, WRITES } from './workloads.ts';

const policies = ['ReadWriteOnceWithFSType', 'File', 'None'] as const;
const optOut = { 'paasgate.io/inject': 'never' };

export async function testFiveCases(t, cluster: NodeCluster) {
  const space = await workspace(cluster, 'cases');
  // The updated Pod runs as another user unless it is root, and appends to what the first one wrote.
  const script = `umask 002; ${tryToWrite('/data/file')}`;
  async function firstAndUpdated(claim: string, policy: (typeof policies)[number], user: number, labels?) {
    await space.newClaim(claim, drivers[policy]);
    const plan = { script, labels, volumes: [claimVolume(claim)] };
    const first = await space.runPod({ ...plan, user });
    const updated = await space.runPod({ ...plan, user: user && user + 1 });
    return { first: first.output, updated: updated.output };
  }
  const both = (output: string) => ({ first: output, updated: output });

  const [nonRoot, root, optedOut] = await Promise.all([
    Promise.all(policies.map((policy) => firstAndUpdated(`user-${policy.toLowerCase()}`, policy, 2000))),
    Promise.all(policies.map((policy) => firstAndUpdated(`root-${policy.toLowerCase()}`, policy, 0))),
    firstAndUpdated('opted-out', 'File', 2000, optOut),
  ]);
  t.strictSame(nonRoot[0], both(WRITES), 'a non-root process can write under ReadWriteOnceWithFSType');
  t.strictSame(nonRoot[1], both(WRITES), 'a non-root process can write under File');
  t.strictSame(nonRoot[2], both(DENIED), 'a non-root process cannot write under None');
  t.strictSame(root, [both(WRITES), both(WRITES), both(WRITES)], 'root can write under all three');
  t.strictSame(optedOut, both(DENIED), 'with no fsGroup and paasgate opted out, a non-root process cannot write');

  const again = await space.runPod({ user: 2000, script, volumes: [claimVolume('opted-out')] });
  t.equal(again.output, WRITES, 'the same Pod with paasgate on can write');
  t.match(again.pod.spec.securityContext, { fsGroup: 65532, fsGroupChangePolicy: 'OnRootMismatch' }, 'by injection');
  const recorded = async () => (await space.getClaim('opted-out')).metadata.annotations['paasgate.io/fs-group'];
  t.equal(await eventually(recorded), '65532', 'and its group is recorded on the claim');
}

/** Makes a database's volume. Returns the test to run after the install. */
export async function prepareOldVolume(cluster: NodeCluster) {
  const space = await workspace(cluster, 'old');
  await space.staticClaim('database', { accessModes: ['ReadWriteOnce'], csi: { driver: drivers.File.name } });
  const paths = ['.', 'private', 'private/secret'].map((path) => join(volumeFolder('database'), path));
  mkdirSync(paths[1], { mode: 0o700 });
  writeFileSync(paths[2], 'rows', { mode: 0o600 });
  for (const path of paths.slice(1)) chownSync(path, 999, 999);
  const ownership = () =>
    paths.map((path) => statSync(path)).map(({ uid, gid, mode }) => `${uid}:${gid} ${(mode & 0o7777).toString(8)}`);

  return async (t) => {
    const plan = { user: 999, script: 'cat /data/private/secret', volumes: [claimVolume('database')] };
    const { pod, output } = await space.runPod(plan);
    t.equal(output, 'rows', 'a non-root Pod mounted it');
    t.ok(pod.metadata.annotations['paasgate.io/fs-group-reason'], 'paasgate saw the Pod, and said why it held back');
    t.strictSame(ownership(), ['0:0 755', '999:999 700', '999:999 600'], 'owners and modes are as they were');

    await space.runPod({ ...plan, labels: { 'paasgate.io/inject': 'always' } });
    t.strictSame(ownership(), ['0:65532 2775', '999:65532 2770', '999:65532 660'], 'until its owner opts in');
  };
}
