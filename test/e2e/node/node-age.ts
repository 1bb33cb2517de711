// The steps of docs/node-age-job.md, on a node whose files are laid out as each distribution does.
import { chmodSync, chownSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Distro, PRESETS } from '../../../src/node-age/presets.ts';
import { bridgeToSocket } from '../../node-age/support.ts';
import { bin } from '../../support/cli.ts';
import { eventually, mustRun } from '../../support/processes.ts';
import { copyManifests } from '../install/copy.ts';
import { ADDRESS, BUSYBOX, NODE, type NodeCluster, STATIC_PODS } from './node-cluster.ts';
import { SLOW } from './workloads.ts';
import { parse, stringify } from '../../support/yaml.ts';

const FILES = '/var/lib/paasgate';
const CONTROL_PLANE = 'node-role.kubernetes.io/control-plane';
const ETCD = 'node-role.kubernetes.io/etcd';
/** How each distribution marks the node. kubeadm is last, since the sidecar needs its files. */
const NODES: Record<Distro, { label: string; taint: string; owner?: number }> = {
  k3s: { label: `${ETCD}=true`, taint: 'CriticalAddonsOnly=true:NoSchedule' },
  'k3s-kine': { label: `${CONTROL_PLANE}=true`, taint: 'CriticalAddonsOnly=true:NoSchedule' },
  rke2: { label: `${ETCD}=true`, taint: `${ETCD}:NoSchedule` },
  talos: { label: `${CONTROL_PLANE}=`, taint: `${CONTROL_PLANE}:NoSchedule`, owner: 60 },
  kubeadm: { label: `${CONTROL_PLANE}=`, taint: `${CONTROL_PLANE}:NoSchedule` },
};

/** Puts etcd's files, or kine's socket, where the distribution has them. */
async function layOut(t, { etcd }: NodeCluster, distro: Distro) {
  const { endpoint, folder, ca, client } = PRESETS[distro];
  if (endpoint.startsWith('unix:')) {
    const { pathname } = new URL(endpoint);
    mkdirSync(dirname(pathname), { recursive: true });
    return bridgeToSocket(t, etcd, pathname);
  }
  const { owner = 0 } = NODES[distro];
  const files = {
    [`${ca}.crt`]: etcd.client.ca,
    [`${client}.crt`]: etcd.client.cert,
    [`${client}.key`]: etcd.client.key,
  };
  for (const [name, source] of Object.entries(files)) {
    const path = join(inSandbox(folder), name);
    cpSync(source, path);
    chmodSync(path, 0o400);
    chownSync(path, owner, owner);
  }
  if (distro !== 'kubeadm') t.teardown(() => rmSync(inSandbox(folder), { recursive: true }));
}

/** The sandbox shares the machine's root folder, so Talos's /system cannot be made there. */
const inSandbox = (text: string) => text.replaceAll('/system/', '/var/lib/system/');

export async function testNodeAge(t, cluster: NodeCluster) {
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

  const kubectl = (...args: string[]) => cluster.mustKubectl(['--namespace=paasgate-node-age', ...args]);
  const runJob = async (template: string, name: string) => {
    await kubectl('create', 'job', `--from=cronjob/${template}`, name);
    await kubectl('wait', '--for=condition=Complete', '--timeout=2m', `job/${name}`);
    return kubectl('logs', `job/${name}`);
  };
  await cluster.mustKubectl(['apply', '-f', 'manifests/node-age/namespace.yaml']);
  const original = await register('worker');

  for (const [distro, { label, taint }] of Object.entries(NODES)) {
    await t.test(`the Job on ${distro}`, async (t) => {
      await layOut(t, cluster, distro as Distro);
      await kubectl('label', 'node', NODE, label);
      await kubectl('taint', 'node', NODE, taint);
      t.teardown(() => kubectl('label', 'node', NODE, `${label.split('=')[0]}-`));
      t.teardown(() => kubectl('taint', 'node', NODE, `${taint}-`));
      const folder = copyManifests(...(distro === 'kubeadm' ? [] : [`node-age/${distro}`]));
      await cluster.mustKubectl(['apply', '-f-'], inSandbox(await kubectl('kustomize', join(folder, 'node-age'))));
      await save('--apply');
      const reimaged = await reimage('worker');
      t.not(reimaged, original, 're-imaging lost the age');

      rmSync(FILES, { recursive: true, force: true });
      t.match(await runJob('paasgate-node-age', distro), reimaged, "the Job's log has the time that it overwrote");
      t.equal(await createdAt('worker'), original, 'the Node has its age back');
      const undo = readdirSync(FILES).map((file) => parse(readFileSync(join(FILES, file), 'utf8')));
      t.match(undo, [{ worker: reimaged }], 'the undo file is on the host');
      t.match(await kubectl('describe', 'node', 'worker'), `from ${reimaged} to ${original}`, 'and there is an Event');
    });
  }

  await t.test('the daily save', async (t) => {
    await kubectl('apply', '-k', join(copyManifests('node-age/daily-save'), 'node-age'));
    await reimage('worker');
    const later = await register('later');
    await runJob('paasgate-node-age-save', 'daily');
    const saved = parse(await kubectl('get', 'configmap', 'paasgate-node-age', '-o=jsonpath={.data.ages\\.yaml}'));
    t.has(saved, { worker: original, later });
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
