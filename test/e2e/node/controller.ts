import { observe, team } from '../controller/support.ts';
import { claim, paasNs, pathOf } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { enableController, NAMESPACE, PAASGATE, rolledOut } from './install.ts';
import type { NodeCluster } from './node-cluster.ts';
import { drivers } from './storage.ts';
import { claimVolume, podFor, SLOW, tryToWrite, WRITES } from './workloads.ts';

/** It leaves the controller on, and a released namespace with a claim. */
export async function testController(t, cluster: NodeCluster) {
  const { ready, stateOf } = observe(cluster);
  const asMember = (command: string, object?: object) =>
    cluster.mustKubectl(['--as=crew', ...command.split(' ')], JSON.stringify(object));
  await enableController(cluster);

  const paas = team('crew', { quota: { 'limits.cpu': '1' } });
  await cluster.mustKubectl(['create', '-f', '-'], JSON.stringify(paas));
  await ready(paas);
  const request = paasNs('crew-home/work');
  await eventually(() => asMember('create -f -', request));
  await asMember(`-n crew-home wait --for=condition=Ready paasns/work --timeout=${SLOW}ms`);

  await asMember('create -f -', claim('crew-work/data', { storageClassName: drivers.File.name }));
  const pod = podFor({ user: 2000, script: tryToWrite('/data/file'), volumes: [claimVolume('data')] });
  Object.assign(pod.spec.containers[0], { resources: { limits: { cpu: '900m' }, requests: { cpu: '10m' } } });
  // It takes 90% of the quota, which the controller must lend through its Service.
  const name = (await eventually(() => asMember('-n crew-work create -o name -f -', pod), SLOW)).trim();
  await asMember(`-n crew-work wait ${name} --for=jsonpath={.status.phase}=Succeeded --timeout=${SLOW}ms`);
  t.equal((await asMember(`-n crew-work logs ${name}`)).trim(), WRITES, "a member's Pod runs, and writes its volume");

  const lease = `/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases/paasgate-controller`;
  const leader = async () => (await cluster.must('GET', lease)).spec.holderIdentity.split('_')[0];
  const first = await leader();
  await cluster.mustKubectl([...PAASGATE, 'delete', 'pod', first, '--wait=false']);
  await cluster.must('DELETE', pathOf(request));
  await eventually(async () => (await stateOf('crew-work')) === 'claims', SLOW);
  await eventually(async () => ![first, ''].includes(await leader()), SLOW);
  t.match(await asMember('-n crew-work get pvc data'), /Bound/, 'under a new leader, a prune leaves the claim');
  await rolledOut(cluster);

  const { items } = await cluster.must('GET', '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies');
  for (const { metadata, status } of items)
    t.strictSame(status.typeChecking, {}, `${metadata.name} passes the type check`);
}
