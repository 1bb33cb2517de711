import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { issueCertificate } from './certificates.ts';
import { type Etcd, startEtcd } from './etcd.ts';
import { agentFor, send } from './https.ts';
import { freePort, goEnv, mustRun, run, start, tempDir, tool } from './processes.ts';

const WITHOUT_CONTROLLERS = [
  '--endpoint-reconciler-type=none',
  // No controller makes default service accounts or takes protection finalizers off.
  '--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection',
];

/**
 * A real kube-apiserver on loopback, over `etcd` or one of its own. It has no controllers and no Nodes.
 * A caller that adds those, in a private network, passes the `address` at which Pods reach it.
 */
export async function startCluster(options: { etcd?: Etcd; flags?: string[]; address?: string } = {}) {
  const { address = '127.0.0.1' } = options;
  const dir = tempDir();
  const etcd = options.etcd ?? (await startEtcd());
  const serving = await issueCertificate(dir, 'apiserver', { names: [`IP:${address}`, 'IP:10.96.0.1'] });
  const admin = await issueCertificate(dir, 'admin', { subject: '/CN=admin/O=system:masters' });
  const tokenKey = join(dir, 'tokens.key');
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(tokenKey, privateKey.export({ type: 'sec1', format: 'pem' }));
  const port = await freePort();
  const url = `https://${address}:${port}`;
  const agent = agentFor(admin);

  /** One call as the admin. A PATCH is a merge patch. */
  const request = (method: string, path: string, body?: unknown, headers: Record<string, string> = {}) => {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    return send(url + path, { agent, method, body, headers: { 'content-type': type, ...headers } });
  };

  async function launch(flags = options.flags ?? []) {
    const program = start(
      tool('kube-apiserver'),
      [
        `--bind-address=${address}`,
        `--advertise-address=${address}`,
        `--secure-port=${port}`,
        `--etcd-servers=${etcd.endpoints.join()}`,
        ...etcd.tlsFlags,
        `--tls-cert-file=${serving.cert}`,
        `--tls-private-key-file=${serving.key}`,
        `--client-ca-file=${serving.ca}`,
        '--authorization-mode=RBAC',
        `--service-account-key-file=${tokenKey}`,
        `--service-account-signing-key-file=${tokenKey}`,
        '--service-account-issuer=https://kubernetes.default.svc',
        '--service-cluster-ip-range=10.96.0.0/24',
        ...(options.address ? [] : WITHOUT_CONTROLLERS),
        ...flags,
      ],
      { env: goEnv },
    );
    await program.until(async () => (await request('GET', '/readyz')).status === 200);
    return program;
  }

  let kubeconfigs = 0;
  /** Writes a kubeconfig for `user`, and returns its path. */
  function kubeconfigFor(user: object, server = url) {
    const file = join(dir, `kubeconfig-${kubeconfigs++}`);
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'local',
      contexts: [{ name: 'local', context: { cluster: 'local', user: 'local' } }],
      clusters: [{ name: 'local', cluster: { server, 'certificate-authority': serving.ca } }],
      users: [{ name: 'local', user }],
    };
    writeFileSync(file, JSON.stringify(config));
    return file;
  }
  const kubeconfig = kubeconfigFor({ 'client-certificate': admin.cert, 'client-key': admin.key });
  const env = { KUBECONFIG: kubeconfig, HOME: dir };

  const cluster = {
    dir,
    url,
    port,
    etcd,
    admin,
    tokenKey,
    kubeconfig,
    kubeconfigFor,
    request,
    apiServer: await launch(),
    /** Like `request`, but returns the body and throws on failure. */
    async must(method: string, path: string, body?: unknown) {
      const response = await request(method, path, body);
      if (response.status >= 300) throw new Error(`${method} ${path}: ${response.status} ${response.body.message}`);
      return response.body;
    },
    kubectl: (args: string[], input?: string) => run(tool('kubectl'), args, { env, input }),
    mustKubectl: (args: string[], input?: string) => mustRun(tool('kubectl'), args, { env, input }),
    /** Stops the API server if it runs, and starts it on the same port. */
    async restart(flags?: string[]) {
      await cluster.apiServer.stop();
      cluster.apiServer = await launch(flags);
    },
    async stop() {
      agent.destroy();
      await cluster.apiServer.stop();
      if (!options.etcd) await etcd.stop();
    },
  };
  return cluster;
}
export type Cluster = Awaited<ReturnType<typeof startCluster>>;
