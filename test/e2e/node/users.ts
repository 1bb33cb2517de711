// Images that set their user, from a real registry. This runs before the install, with a `serve` of its own.
import { startDistribution } from '../../support/distribution.ts';
import { mustRun, tempDir } from '../../support/processes.ts';
import { registryTls } from '../../support/registry.ts';
import { register, startWebhook } from '../../support/webhook.ts';
import { BUSYBOX, type NodeCluster } from './node-cluster.ts';
import { drivers } from './storage.ts';
import { claimVolume, DENIED, tryToWrite, workspace, WRITES } from './workloads.ts';

const TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';
/** As the entrypoints of postgres, redis and nginx do. */
const AFTER_DROPPING_ROOT = `mkdir -p /etc; echo app:x:999:999::/:/bin/sh >> /etc/passwd; stat -L -c %a ${TOKEN}
  su app -c 'cat ${TOKEN}' > /dev/null 2>&1 && echo readable || echo unreadable`;

export async function testImageUsers(t, cluster: NodeCluster) {
  const registry = await startDistribution(registryTls, { storage: { filesystem: { rootdirectory: tempDir() } } });
  t.teardown(() => registry.stop());
  const [root, nonRoot] = [await publish(registry.host, '0'), await publish(registry.host, '472')];
  const webhook = await startWebhook(cluster, {
    kubeconfig: cluster.kubeconfig,
    settings: { paas: { mode: 'off' }, fsGroup: { registries: [registry.host] } },
    env: { NODE_EXTRA_CA_CERTS: registryTls.ca, POD_NAMESPACE: 'default' },
  });
  await register(cluster, webhook);
  t.teardown(async () => {
    await cluster.mustKubectl(['delete', 'mutatingwebhookconfiguration,validatingwebhookconfiguration', 'paasgate']);
    await webhook.stop();
  });

  const space = await workspace(cluster, 'users');
  async function onNewClaim(name: string, plan: object) {
    await space.newClaim(name, drivers.File);
    const script = `id -u; ${tryToWrite('/data/file')}`;
    const { pod, output } = await space.runPod({ script, volumes: [claimVolume(name)], ...plan });
    return [pod.spec.securityContext.fsGroup, ...output.split('\n')];
  }
  const writer = {
    name: 'writer',
    image: nonRoot,
    command: ['true'],
    volumeMounts: [{ name: 'data', mountPath: '/d' }],
  };
  const dropsRoot = { image: root, script: AFTER_DROPPING_ROOT };
  const [helped, unhelped, asRoot, withGroup, beside] = await Promise.all([
    onNewClaim('helped', { image: nonRoot }),
    onNewClaim('unhelped', { image: nonRoot, labels: { 'paasgate.io/inject': 'never' } }),
    onNewClaim('root', { image: root }),
    onNewClaim('with-group', { ...dropsRoot, fsGroup: 5 }),
    onNewClaim('beside', { ...dropsRoot, others: [writer] }),
  ]);
  t.strictSame(unhelped, [undefined, '472', DENIED], "by itself, an image's non-root user cannot write");
  t.strictSame(helped, [65532, '472', WRITES], 'with paasgate it can');
  t.strictSame(asRoot, [undefined, '0', WRITES], 'a root image gets no group');
  t.strictSame(withGroup, [5, '640', 'unreadable'], 'with an fsGroup, a process that drops root loses its token');
  t.strictSame(beside, [undefined, '644', 'readable'], 'paasgate does not cause that');
}

/** Builds and pushes an image, and hands it to containerd, which speaks no HTTPS to loopback. */
async function publish(host: string, user: string) {
  const image = `${host}/team/user-${user}:1`;
  const container = (await mustRun('buildah', ['from', '--pull-never', BUSYBOX])).trim();
  await mustRun('buildah', ['config', `--user=${user}`, container]);
  await mustRun('buildah', ['commit', '--tls-verify=false', container, `docker://${image}`]);
  const archive = `${tempDir()}/image.tar`;
  await mustRun('buildah', ['commit', container, `docker-archive:${archive}:${image}`]);
  await mustRun('ctr', ['--namespace=k8s.io', 'images', 'import', archive]);
  return image;
}
