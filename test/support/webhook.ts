// Runs `paasgate serve` against a test cluster, with the RBAC and the webhook configurations that ship.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { issueCertificate } from './certificates.ts';
import { configFlag, startAsInImage } from './cli.ts';
import type { Cluster } from './cluster.ts';
import { agentFor, send } from './https.ts';
import { collectionOf, namespace } from './objects.ts';
import { eventually, freePort, root, tempDir } from './processes.ts';
import { parseAll } from './yaml.ts';

export const manifest = (file: string) =>
  parseAll(readFileSync(join(root, 'manifests', file), 'utf8').replaceAll('$(PAASGATE_NAMESPACE)', 'paasgate-system'));

/** Creates objects in order, as the admin. */
export async function create(cluster: Cluster, ...objects) {
  const created = [];
  for (const object of objects) created.push(await cluster.must('POST', collectionOf(object), object));
  return created;
}

/** Installs paasgate's service account if need be, and returns a token for it. */
export async function serviceAccountToken(cluster: Cluster): Promise<string> {
  for (const object of [namespace('paasgate-system'), ...manifest('base/rbac.yaml')]) {
    await cluster.request('POST', collectionOf(object), object);
  }
  const path = '/api/v1/namespaces/paasgate-system/serviceaccounts/paasgate/token';
  return (await cluster.must('POST', path, { spec: { expirationSeconds: 7 * 86_400 } })).status.token;
}

export interface WebhookOptions {
  command?: 'serve' | 'controller';
  settings?: object;
  flags?: string[];
  nodeFlags?: string[];
  kubeconfig?: string;
  /** Holds the CA; replicas share one. */
  dir?: string;
  port?: number;
  /** False to return as soon as it listens. */
  ready?: boolean;
  env?: Record<string, string>;
}

export async function startWebhook(cluster: Cluster, options: WebhookOptions = {}) {
  const { dir = tempDir(), port = await freePort(), flags = [], ready = true } = options;
  const metricsPort = await freePort();
  const tls = await issueCertificate(dir, `paasgate-${port}`);
  const args = [
    options.command ?? 'serve',
    `--tls-cert-file=${tls.cert}`,
    `--tls-key-file=${tls.key}`,
    `--port=${port}`,
    `--metrics-port=${metricsPort}`,
    `--kubeconfig=${options.kubeconfig ?? cluster.kubeconfigFor({ token: await serviceAccountToken(cluster) })}`,
    configFlag(options.settings),
    ...flags,
  ];
  const program = startAsInImage(args, { env: options.env }, options.nodeFlags);
  const startedAt = performance.now();
  const status = (path: string) => fetch(`http://127.0.0.1:${metricsPort}${path}`);
  await program.until(async () => (await status(ready ? '/readyz' : '/healthz')).ok);
  const url = `https://127.0.0.1:${port}`;
  const agent = agentFor({ ca: tls.ca });
  return {
    dir,
    url,
    port,
    metricsPort,
    tls,
    agent,
    program,
    secondsToReady: (performance.now() - startedAt) / 1000,
    status,
    /** Sends a review by hand. */
    post: (path: string, body: unknown, headers = {}) => send(url + path, { agent, body, headers }),
    logs: () =>
      program.output.stderr
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    /** The sum of a metric's samples that have these labels. */
    async metric(name: string, labels: Record<string, string> = {}) {
      const lines = (await (await status('/metrics')).text()).split('\n');
      const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
      const samples = lines.filter(
        (line) => line.split(/[{ ]/)[0] === name && wanted.every((pair) => line.includes(pair)),
      );
      return samples.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
    },
    stop(signal?: NodeJS.Signals) {
      agent.destroy();
      return program.stop(signal);
    },
  };
}
export type Webhook = Awaited<ReturnType<typeof startWebhook>>;

/** Points the shipped webhook configurations at a URL in place of the Service, and waits until they are in force. */
export async function register(
  cluster: Cluster,
  { url, tls }: { url: string; tls: { ca: string } },
  overrides: (clientConfig) => object = () => ({}),
  file = 'base/webhooks.yaml',
) {
  const caBundle = readFileSync(tls.ca, 'base64');
  for (const configuration of manifest(file).filter(({ webhooks }) => webhooks)) {
    for (const webhook of configuration.webhooks) {
      const { clientConfig } = webhook;
      Object.assign(
        webhook,
        { clientConfig: { url: url + clientConfig.service.path, caBundle } },
        overrides(clientConfig),
      );
    }
    const labels = { probe: randomUUID() };
    configuration.webhooks.push(probeWebhook(labels, cluster.url));
    const path = `${collectionOf(configuration)}/${configuration.metadata.name}?fieldManager=test&force=true`;
    const applied = await cluster.request('PATCH', path, configuration, {
      'content-type': 'application/apply-patch+yaml',
    });
    if (applied.status >= 300) throw new Error(applied.body.message);
    const probe = namespace('probe', undefined, { labels });
    await eventually(
      async () => (await cluster.request('POST', '/api/v1/namespaces?dryRun=All', probe)).status === 403,
    );
  }
}

/** Nothing tells when a configuration has reached admission, so each gets a webhook whose condition fails one probe. */
function probeWebhook(matchLabels: object, neverCalled: string) {
  return {
    name: 'probe.test.paasgate.io',
    clientConfig: { url: neverCalled },
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Fail',
    objectSelector: { matchLabels },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['namespaces'], operations: ['CREATE'] }],
    matchConditions: [{ name: 'fails', expression: 'object.noSuchField == 1' }],
  };
}
