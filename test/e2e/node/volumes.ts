// What a workload's owner sees once paasgate is installed.
import { eventually } from '../../support/processes.ts';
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

  const plan = { user: 2000, script, volumes: [claimVolume('opted-out')] };
  t.equal((await space.runPod(plan)).output, DENIED, 'with paasgate on, the used volume is left alone');
  const again = await space.runPod({ ...plan, labels: { 'paasgate.io/inject': 'always' } });
  t.equal(again.output, WRITES, 'once its owner opts in, the same Pod can write');
  t.match(again.pod.spec.securityContext, { fsGroup: 65532, fsGroupChangePolicy: 'OnRootMismatch' }, 'by injection');
  const recorded = async () => (await space.getClaim('opted-out')).metadata.annotations['paasgate.io/fs-group'];
  t.equal(await eventually(recorded), '65532', 'and its group is recorded on the claim');
}
