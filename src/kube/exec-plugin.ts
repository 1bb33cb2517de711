// A kubeconfig's credential plugin, run as kubectl runs it. client-node's own runner hides the plugin's prompts, passes
// it no KUBERNETES_EXEC_INFO, and starts it once for each request that is waiting.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { CORE_SCHEMA, load } from 'js-yaml';
import { messageOf } from '../common/errors.ts';
import { causeOf } from '../common/read-text.ts';
import { textAt } from '../common/untyped.ts';
import type { Cluster, Exec } from './kubeconfig.schema.ts';

const CLUSTER_EXTENSION = 'client.authentication.k8s.io/exec';
/** With a wrong clock a credential has expired when it arrives. It is still tried. */
const MIN_LIFETIME_MS = 1000;

export interface ExecCredential {
  token: string;
  cert: string;
  key: string;
  expiresAt: number;
}

export class ExecPlugin {
  private cached: ExecCredential | undefined;
  private running: Promise<ExecCredential> | undefined;

  constructor(
    private readonly exec: Exec,
    private readonly cluster: Cluster,
  ) {}

  /** Callers share one run of the plugin, and its result until that expires. */
  async credential(): Promise<ExecCredential> {
    if (this.cached && Date.now() < this.cached.expiresAt) return this.cached;
    try {
      return (this.cached = await (this.running ??= this.run()));
    } catch (error) {
      throw new Error(`the kubeconfig's exec plugin ${this.exec.command} ${messageOf(error)}`, { cause: error });
    } finally {
      this.running = undefined;
    }
  }

  /** Makes the next request run the plugin again. */
  forget(): void {
    this.cached = undefined;
  }

  private async run(): Promise<ExecCredential> {
    const { command, args = [], env = [], installHint = '', interactiveMode } = this.exec;
    const interactive = interactiveMode !== 'Never' && isatty(0);
    if (interactiveMode === 'Always' && !interactive) throw new Error('needs a terminal on standard input');
    const variables = Object.fromEntries(env.map(({ name, value = '' }) => [name, value]));
    const child = spawn(command, args, {
      env: { ...process.env, ...variables, KUBERNETES_EXEC_INFO: this.info(interactive) },
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    });
    const [output] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error: unknown) => {
      throw new Error(`cannot be run: ${causeOf(error)}\n${installHint}`.trimEnd());
    });
    if (child.exitCode !== 0)
      throw new Error(`failed with ${child.signalCode ?? `exit status ${child.exitCode ?? 0}`}`);
    return this.parse(output);
  }

  private info(interactive: boolean): string {
    const cluster = this.exec.provideClusterInfo ? this.clusterInfo() : undefined;
    return JSON.stringify({ kind: 'ExecCredential', apiVersion: this.exec.apiVersion, spec: { cluster, interactive } });
  }

  private clusterInfo(): object {
    const { cluster } = this;
    const caFile = cluster['certificate-authority'];
    return {
      server: cluster.server,
      'tls-server-name': cluster['tls-server-name'],
      'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
      'certificate-authority-data': caFile ? readFileSync(caFile, 'base64') : cluster['certificate-authority-data'],
      'proxy-url': cluster['proxy-url'],
      config: cluster.extensions?.find(({ name }) => name === CLUSTER_EXTENSION)?.extension ?? null,
    };
  }

  /** No message quotes the output, which holds the secret. */
  private parse(output: string): ExecCredential {
    let answer: unknown;
    try {
      // Like kubectl, this takes YAML as well as JSON.
      answer = load(output, { schema: CORE_SCHEMA });
    } catch {
      answer = undefined;
    }
    if (textAt(answer, 'apiVersion') !== this.exec.apiVersion) {
      throw new Error(`printed no ExecCredential of ${this.exec.apiVersion}`);
    }
    const field = (name: string): string => textAt(answer, 'status', name);
    const credential = { token: field('token'), cert: field('clientCertificateData'), key: field('clientKeyData') };
    if (!credential.token && !(credential.cert && credential.key)) {
      throw new Error('printed neither a token nor a certificate with its key');
    }
    const expiresAt = Date.parse(field('expirationTimestamp')) || Infinity;
    return { ...credential, expiresAt: Math.max(expiresAt, Date.now() + MIN_LIFETIME_MS) };
  }
}
