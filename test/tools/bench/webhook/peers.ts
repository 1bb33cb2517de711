// Gatekeeper and Kyverno, each with the flags in its own release manifest and the simplest policy that injects two fields.
import { copyFileSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { issueCertificate } from '../../../support/certificates.ts';
import { type Cluster, startCluster } from '../../../support/cluster.ts';
import { namespace } from '../../../support/objects.ts';
import { start, tempDir } from '../../../support/processes.ts';
import { create } from '../../../support/webhook.ts';
import { openLoad, type Target, type Workload } from './load.ts';
import { CLAIM_GROUP } from './population.ts';

const FIELDS = { fsGroup: CLAIM_GROUP, fsGroupChangePolicy: 'OnRootMismatch' };
const applyAll = (cluster: Cluster, items: object[]) =>
  cluster.mustKubectl(['apply', '--server-side', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));

const gatekeeper = {
  variable: 'GATEKEEPER',
  deployment: 'gatekeeper-controller-manager',
  port: 8443,
  paths: { Gatekeeper: '/v1/mutate' },
  policies: Object.entries(FIELDS).map(([field, value]) => ({
    apiVersion: 'mutations.gatekeeper.sh/v1',
    kind: 'Assign',
    metadata: { name: field.toLowerCase() },
    spec: {
      applyTo: [{ groups: [''], versions: ['v1'], kinds: ['Pod'] }],
      location: `spec.securityContext.${field}`,
      parameters: { assign: { value } },
    },
  })),
  async useCertificate(_cluster: Cluster, { cert, key }) {
    const dir = tempDir();
    copyFileSync(cert, join(dir, 'tls.crt'));
    copyFileSync(key, join(dir, 'tls.key'));
    return ['--disable-cert-rotation', `--cert-dir=${dir}`];
  },
};

const kyverno = {
  variable: 'KYVERNO',
  deployment: 'kyverno-admission-controller',
  port: 9443,
  // It has two engines, and the faster one counts.
  paths: { 'Kyverno, ClusterPolicy': '/mutate/fail', 'Kyverno, MutatingPolicy': '/mpol/fs-group' },
  policies: [
    {
      apiVersion: 'kyverno.io/v1',
      kind: 'ClusterPolicy',
      metadata: { name: 'fs-group' },
      spec: {
        rules: [
          {
            name: 'inject',
            match: { any: [{ resources: { kinds: ['Pod'] } }] },
            mutate: { patchStrategicMerge: { spec: { securityContext: FIELDS } } },
          },
        ],
      },
    },
    {
      apiVersion: 'policies.kyverno.io/v1beta1',
      kind: 'MutatingPolicy',
      metadata: { name: 'fs-group' },
      spec: {
        matchConstraints: {
          resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }],
        },
        mutations: [{ patchType: 'JSONPatch', jsonPatch: { expression: celPatch() } }],
      },
    },
  ],
  async useCertificate(cluster: Cluster, { ca, cert, key }) {
    for (const [name, file] of Object.entries({ ca, pair: cert })) {
      await create(cluster, {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { namespace: 'kyverno', name: `kyverno-svc.kyverno.svc.kyverno-tls-${name}` },
        type: 'kubernetes.io/tls',
        stringData: { 'tls.crt': readFileSync(file, 'utf8'), 'tls.key': readFileSync(key, 'utf8') },
      });
    }
    return ['--disableCertManagerController', `--kubeconfig=${cluster.kubeconfig}`];
  },
};

/** The two fields as a JSON patch in CEL. */
export function celPatch() {
  const operations = Object.entries(FIELDS).map(
    ([field, value]) => `JSONPatch{op: "add", path: "/spec/securityContext/${field}", value: ${JSON.stringify(value)}}`,
  );
  return `[${operations.join()}]`;
}

/** Starts the peers that the environment names, on an API server of their own, which has these namespaces. */
export async function startPeers(namespaces: string[], probe: Workload) {
  const peers = [gatekeeper, kyverno].filter(({ variable }) => process.env[variable]);
  if (peers.length === 0) return { targets: [], stop: async () => {} };
  if (Object.values(networkInterfaces()).some(([{ internal }]) => !internal))
    throw new Error('the peers listen on every address, so run them with `make bench`, in its private network');
  const cluster = await startCluster();
  await create(cluster, ...namespaces.map((name) => namespace(name)));
  const started = [];
  for (const peer of peers) started.push(await startPeer(cluster, peer, probe));
  return {
    targets: started.flatMap(({ targets }) => targets) as Target[],
    stop: () => Promise.all(started.map(({ program }) => program.stop())).then(cluster.stop),
  };
}

async function startPeer(cluster: Cluster, peer: typeof gatekeeper | typeof kyverno, probe: Workload) {
  const { variable, port } = peer;
  const manifest = process.env[`${variable}_MANIFEST`];
  if (!manifest) throw new Error(`set ${variable}_MANIFEST to the install manifest of that release`);
  const objects = loadAll(readFileSync(manifest, 'utf8'), null, { json: true }).filter(Boolean);
  const { metadata, spec } = objects.find(
    ({ kind, metadata }) => kind === 'Deployment' && metadata.name === peer.deployment,
  );
  await applyAll(cluster, [namespace(metadata.namespace)]);
  await applyAll(
    cluster,
    objects.filter(({ kind }) => !kind.endsWith('WebhookConfiguration')),
  );
  await cluster.mustKubectl(['wait', '--for=condition=Established', 'crds', '--all']);
  await applyAll(cluster, peer.policies);

  const [container] = spec.template.spec.containers;
  await create(cluster, {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace: metadata.namespace, name: metadata.name },
    spec: { ...spec.template.spec, priorityClassName: undefined },
  });
  const valueOf = ({ value, valueFrom }) => value ?? metadata[valueFrom.fieldRef.fieldPath.replace('metadata.', '')];
  const env = Object.fromEntries(container.env.map((entry) => [entry.name, valueOf(entry)]));
  const tls = await issueCertificate(tempDir(), 'peer');
  const program = start(process.env[variable], [...container.args, ...(await peer.useCertificate(cluster, tls))], {
    env: { ...env, KUBECONFIG: cluster.kubeconfig },
  });

  const targets = Object.entries(peer.paths).map(([name, path]) => ({
    name,
    port,
    pid: program.child.pid,
    ca: tls.ca,
    path: () => path,
  }));
  for (const target of targets) await program.until(async () => (await openLoad(target, probe, 1))(0.1), 60_000);
  return { program, targets };
}
