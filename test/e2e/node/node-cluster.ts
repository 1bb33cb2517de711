import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from '../../support/cluster.ts';
import { startEtcd } from '../../support/etcd.ts';
import { mustRun, start } from '../../support/processes.ts';

// sandbox/kernel.sh sets this name and this address.
export const NODE = 'node1';
export const ADDRESS = '10.99.0.1';
const POD_NETWORK = '10.88.0.0/16';
export const BUSYBOX = 'localhost/busybox:latest';
export const STATIC_PODS = '/var/lib/static-pods';

/** A whole one-node cluster. Its programs use their usual paths and ports, so it starts only in the sandbox. */
export async function startNodeCluster() {
  const images = process.env.PAASGATE_SANDBOX;
  if (!images) throw new Error('run this with `make test-node`');

  const containerd = await startContainerd();
  for (const archive of readdirSync(images).filter((name) => name.endsWith('.tar'))) {
    await mustRun('ctr', ['--namespace=k8s.io', 'images', 'import', join(images, archive)]);
  }
  const cluster = await startCluster({
    address: ADDRESS,
    etcd: await startEtcd(1, [2379]),
    flags: ['--kubelet-preferred-address-types=InternalIP'],
  });

  const kubeconfig = `--kubeconfig=${cluster.kubeconfig}`;
  const alone = [kubeconfig, '--leader-elect=false', '--secure-port=0', '--kube-api-qps=200', '--kube-api-burst=400'];
  const programs = {
    containerd,
    controllers: start('kube-controller-manager', [
      ...alone,
      `--root-ca-file=${cluster.admin.ca}`,
      `--service-account-private-key-file=${cluster.tokenKey}`,
      '--flex-volume-plugin-dir=/var/lib/flex',
      '--pvclaimbinder-sync-period=1s',
    ]),
    scheduler: start('kube-scheduler', alone),
    proxy: start('kube-proxy', [
      kubeconfig,
      `--cluster-cidr=${POD_NETWORK}`,
      // Zero leaves a kernel setting as it is.
      '--oom-score-adj=0',
      '--conntrack-max-per-core=0',
      '--conntrack-tcp-timeout-established=0',
      '--conntrack-tcp-timeout-close-wait=0',
    ]),
    kubelet: start('kubelet', [kubeconfig, `--config=${writeKubeletConfig()}`, `--node-ip=${ADDRESS}`]),
  };
  await programs.kubelet.until(async () => {
    const node = await cluster.must('GET', `/api/v1/nodes/${NODE}`);
    return (
      !node.spec.taints && node.status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True')
    );
  });
  await programs.proxy.until(async () => (await fetch('http://127.0.0.1:10256/healthz')).ok);

  return {
    ...cluster,
    /** What to look at after a failure, since nothing outlives the sandbox. */
    async diagnose() {
      const pods = await cluster.kubectl(['get', 'pods', '--all-namespaces']);
      const warnings = await cluster.kubectl(['events', '--all-namespaces', '--types=Warning']);
      const logs = await Promise.all(
        ['platform-webhooks', 'paasgate-system'].map((name) =>
          cluster.kubectl(['logs', '-n', name, '-l', 'app.kubernetes.io/name']),
        ),
      );
      return [
        ...[pods, warnings, ...logs].map(({ stdout }) => stdout),
        programs.kubelet.output.stderr.slice(-2000),
      ].join('\n');
    },
    async stop() {
      await Promise.all(Object.values(programs).map((program) => program.stop()));
      await cluster.stop();
      await cluster.etcd.stop();
    },
  };
}
export type NodeCluster = Awaited<ReturnType<typeof startNodeCluster>>;

async function startContainerd() {
  const network = {
    type: 'bridge',
    isGateway: true,
    ipam: { type: 'host-local', subnet: POD_NETWORK, routes: [{ dst: '0.0.0.0/0' }] },
  };
  mkdirSync('/etc/cni/net.d', { recursive: true });
  writeFileSync(
    '/etc/cni/net.d/pods.conflist',
    JSON.stringify({ cniVersion: '1.0.0', name: 'pods', plugins: [network] }),
  );
  mkdirSync('/etc/containerd');
  writeFileSync(
    '/etc/containerd/config.toml',
    `version = 2
    # The first writes to /opt, and the second loads a kernel module.
    disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
    [plugins."io.containerd.grpc.v1.cri"]
    sandbox_image = "${BUSYBOX}"
    restrict_oom_score_adj = true
    cni.bin_dir = "/usr/lib/cni"
    `,
  );
  const containerd = start('containerd', []);
  await containerd.until(() => existsSync('/run/containerd/containerd.sock'));
  return containerd;
}

function writeKubeletConfig() {
  const file = '/etc/kubelet.yaml';
  mkdirSync(STATIC_PODS, { recursive: true });
  const config = {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    staticPodPath: STATIC_PODS,
    syncFrequency: '5s', // how soon a changed Secret reaches a Pod
    volumePluginDir: '/var/lib/flex',
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: 'AlwaysAllow' },
    // The machine is not kubelet's to manage.
    cgroupsPerQOS: false,
    enforceNodeAllocatable: [],
    failCgroupV1: false,
    failSwapOn: false,
    oomScoreAdj: 0,
    imageGCHighThresholdPercent: 100,
    evictionHard: { 'nodefs.available': '0%' },
  };
  writeFileSync(file, JSON.stringify(config));
  return file;
}
