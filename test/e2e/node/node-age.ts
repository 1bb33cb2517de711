// The steps of docs/node-age-job.md, on a node whose files are laid out as kubeadm does.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { bin } from '../../support/cli.ts';
import { eventually, mustRun } from '../../support/processes.ts';
import { ADDRESS, BUSYBOX, NODE, type NodeCluster, STATIC_PODS } from './node-cluster.ts';
import { SLOW } from './workloads.ts';

const FILES = '/var/lib/paasgate';

export async function testNodeAge(t, cluster: NodeCluster) {
  const { ca, cert, key } = cluster.etcd.client;
  cpSync(ca, '/etc/kubernetes/pki/etcd/ca.crt');
  cpSync(cert, '/etc/kubernetes/pki/apiserver-etcd-client.crt');
  cpSync(key, '/etc/kubernetes/pki/apiserver-etcd-client.key');
  const createdAt = async (name: string) =>
    (await cluster.must('GET', `/api/v1/nodes/${name}`)).metadata.creationTimestamp;
  const register = async (name: string) => {
    const status = { conditions: [{ type: 'Ready', status: 'True' }] };
    const node = { metadata: { name }, spec: { unschedulable: true }, status };
    return (await cluster.must('POST', '/api/v1/nodes', node)).metadata.creationTimestamp;
  };
  const reimage = async (name: string) => {
    const before = await createdAt(name);
    // Creation times are whole seconds.
    await eventually(() => Date.now() > Date.parse(before) + 1000);
    await cluster.must('DELETE', `/api/v1/nodes/${name}`);
    return register(name);
  };
  const save = (...flags: string[]) =>
    mustRun(process.execPath, [bin, 'node-age', 'save', `--kubeconfig=${cluster.kubeconfig}`, ...flags]);

  await t.test('the Job', async (t) => {
    const kubectl = (...args: string[]) => cluster.mustKubectl(['--namespace=paasgate-node-age', ...args]);
    await kubectl('label', 'node', NODE, 'node-role.kubernetes.io/control-plane=');
    await kubectl('taint', 'node', NODE, 'node-role.kubernetes.io/control-plane:NoSchedule');
    t.teardown(() => kubectl('taint', 'node', NODE, 'node-role.kubernetes.io/control-plane-'));
    const original = await register('worker');

    await kubectl('apply', '-k', 'manifests/node-age');
    await cluster.mustKubectl(['apply', '--server-side', '-f', '-'], await save('-o', 'configmap'));
    const reimaged = await reimage('worker');
    t.not(reimaged, original, 're-imaging lost the age');

    await kubectl('create', 'job', '--from=cronjob/paasgate-node-age', 'restore');
    await kubectl('wait', '--for=condition=Complete', '--timeout=2m', 'job/restore');
    t.match(await kubectl('logs', 'job/restore'), reimaged, "the Job's log has the time that it overwrote");
    t.equal(await createdAt('worker'), original, 'the Node has its age back');
    const undo = readdirSync(FILES).map((file) => parse(readFileSync(join(FILES, file), 'utf8')));
    t.match(undo, [{ worker: reimaged }], 'the undo file is on the host');
  });

  await t.test('the sidecar', async (t) => {
    const original = await register('worker-2');
    writeFileSync(join(FILES, 'ages.yaml'), await save());
    const patch = join(cluster.dir, 'sidecar.yaml');
    writeFileSync(patch, await cluster.mustKubectl(['kustomize', 'manifests/node-age-sidecar']));
    const flags = ['--local', '-f', await writeEtcdPod(), `--patch-file=${patch}`, '--output=json'];
    const pod = JSON.parse(await cluster.mustKubectl(['patch', ...flags]));
    t.match(pod.spec.containers, [{ name: 'etcd', command: ['etcd'] }, { name: 'node-age' }], "it joins kubeadm's Pod");

    // This cluster's etcd already runs, on the same address.
    pod.spec.containers[0] = { name: 'etcd', image: BUSYBOX, imagePullPolicy: 'Never' };
    writeFileSync(join(STATIC_PODS, 'etcd.yaml'), JSON.stringify(pod));
    const log = () => cluster.mustKubectl(['--namespace=kube-system', 'logs', `etcd-${NODE}`, '--container=node-age']);
    await eventually(async () => (await log()).includes('Watching'), SLOW);
    t.not(await reimage('worker-2'), original, 're-imaging lost the age');
    await t.resolves(
      eventually(async () => (await createdAt('worker-2')) === original),
      'the sidecar gives it back',
    );
  });
}

async function writeEtcdPod() {
  // With a version, kubeadm does not ask the internet for one.
  const version = (await mustRun('kubeadm', ['version', '--output=short'])).trim();
  const apiVersion = 'kubeadm.k8s.io/v1beta4';
  const config = [
    { apiVersion, kind: 'InitConfiguration', localAPIEndpoint: { advertiseAddress: ADDRESS } },
    { apiVersion, kind: 'ClusterConfiguration', kubernetesVersion: version },
  ];
  writeFileSync('/etc/kubeadm.yaml', config.map((document) => stringify(document)).join('---\n'));
  await mustRun('kubeadm', ['init', 'phase', 'etcd', 'local', '--config=/etc/kubeadm.yaml']);
  return '/etc/kubernetes/manifests/etcd.yaml';
}
