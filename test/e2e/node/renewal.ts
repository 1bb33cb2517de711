import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:tls';
import { playCertManager } from '../install/cert-manager.ts';
import { eventually } from '../../support/processes.ts';
import { configuration, NAMESPACE, replicas, SERVICE_NAME } from './install.ts';
import type { NodeCluster } from './node-cluster.ts';
import { SLOW } from './workloads.ts';

export async function storedCertificate(cluster: NodeCluster, secret: string) {
  const { data } = await cluster.must('GET', `/api/v1/namespaces/${NAMESPACE}/secrets/${secret}`);
  return new X509Certificate(atob(data['tls.crt']));
}

/** Of the certificate that a replica shows, which must be from the CA that the API server has. */
export async function servedSerial(cluster: NodeCluster, pod) {
  const ca = atob((await configuration(cluster, 'validating')).webhooks[0].clientConfig.caBundle);
  const socket = connect({ host: pod.status.podIP, port: 8443, servername: SERVICE_NAME, ca });
  await once(socket, 'secureConnect');
  const { serialNumber } = socket.getPeerX509Certificate()!;
  socket.destroy();
  return serialNumber;
}

export async function testRenewal(t, cluster: NodeCluster) {
  const pods = await replicas(cluster);
  const old = await servedSerial(cluster, pods[0]);

  await playCertManager(cluster);
  const renewed = (await storedCertificate(cluster, 'paasgate-tls')).serialNumber;
  t.not(renewed, old, 'the Secret has a new certificate');
  for (const pod of pods) await eventually(async () => (await servedSerial(cluster, pod)) === renewed, SLOW);
  const restarts = (await replicas(cluster)).map(({ status }) => status.containerStatuses[0].restartCount);
  t.strictSame(restarts, [0, 0], 'both replicas serve it, with no restart');
}
