import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:tls';
import { playCertManager } from '../install/cert-manager.ts';
import { eventually } from '../../support/processes.ts';
import { replicas, SERVICE_NAME } from './install.ts';
import type { NodeCluster } from './node-cluster.ts';
import { SLOW } from './workloads.ts';

export async function testRenewal(t, cluster: NodeCluster) {
  const { webhooks } = await cluster.must(
    'GET',
    '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/paasgate',
  );
  const ca = atob(webhooks[0].clientConfig.caBundle);
  async function servedBy(pod) {
    const socket = connect({ host: pod.status.podIP, port: 8443, servername: SERVICE_NAME, ca });
    await once(socket, 'secureConnect');
    const { serialNumber } = socket.getPeerX509Certificate()!;
    socket.destroy();
    return serialNumber;
  }
  const pods = await replicas(cluster);
  const old = await servedBy(pods[0]);

  await playCertManager(cluster);
  const secret = await cluster.must('GET', '/api/v1/namespaces/paasgate-system/secrets/paasgate-tls');
  const renewed = new X509Certificate(atob(secret.data['tls.crt'])).serialNumber;
  t.not(renewed, old, 'the Secret has a new certificate');
  for (const pod of pods) await eventually(async () => (await servedBy(pod)) === renewed, SLOW);
  const restarts = (await replicas(cluster)).map(({ status }) => status.containerStatuses[0].restartCount);
  t.strictSame(restarts, [0, 0], 'both replicas serve it, under the CA from before');
}
