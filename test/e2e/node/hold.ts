import { eventually } from '../../support/processes.ts';
import { PAASGATE, rolledOut } from './install.ts';
import type { NodeCluster } from './node-cluster.ts';
import { drivers } from './storage.ts';
import { claimVolume, podFor, SLOW, tryToWrite, workspace, WRITES } from './workloads.ts';

export async function testHold(t, cluster: NodeCluster) {
  const space = await workspace(cluster, 'hold');
  const scale = async (replicas: number) => {
    await cluster.mustKubectl([...PAASGATE, 'scale', 'deployment/paasgate', `--replicas=${replicas}`]);
    await rolledOut(cluster);
  };
  const labels = { app: 'db' };
  const { spec } = podFor({
    user: 2000,
    script: `${tryToWrite('/data/$RANDOM')}; sleep 1d`,
    volumes: [{ name: 'data' }],
  });
  const claimSpec = {
    accessModes: ['ReadWriteOnce'],
    storageClassName: drivers.File.name,
    resources: { requests: { storage: '1Gi' } },
  };
  await cluster.must('POST', '/apis/apps/v1/namespaces/hold/statefulsets', {
    metadata: { name: 'db' },
    spec: {
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: { ...spec, volumes: [], restartPolicy: 'Always', terminationGracePeriodSeconds: 1 },
      },
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec }],
    },
  });
  const pod = `${space.path}/pods/db-0`;
  const started = async () => ({
    output: await eventually(async () => (await cluster.must('GET', `${pod}/log`)).trim(), SLOW),
    group: (await cluster.must('GET', pod)).spec.securityContext.fsGroup,
  });
  t.strictSame(await started(), { output: WRITES, group: 65532 }, "a StatefulSet's first Pod gets a group");
  await eventually(async () => (await space.getClaim('data-db-0')).metadata.labels['paasgate.io/has-group']);

  await scale(0);
  await cluster.must('DELETE', pod);
  const refusal = await eventually(
    async () => (await cluster.must('GET', `${space.path}/events?fieldSelector=reason=FailedCreate`)).items[0],
    SLOW,
  );
  t.match(refusal.message, /without group 65532 of claim data-db-0/, 'while paasgate is down, its next Pod is held');
  await space.newClaim('other', drivers.File);
  const other = await space.runPod({ user: 0, script: tryToWrite('/data/file'), volumes: [claimVolume('other')] });
  t.equal(other.output, WRITES, 'a Pod that does not depend on paasgate runs meanwhile');
  t.equal((await cluster.request('GET', pod)).status, 404, 'and the held Pod does not');

  await scale(2);
  t.strictSame(await started(), { output: WRITES, group: 65532 }, 'it comes back with paasgate, and with its group');
  await cluster.must('DELETE', '/apis/apps/v1/namespaces/hold/statefulsets/db');
}
