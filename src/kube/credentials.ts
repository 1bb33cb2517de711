import { readFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import type { Agent, RequestOptions } from 'node:https';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { KubeConfig } from '@kubernetes/client-node';
import { InputError } from '../common/errors.ts';
import { type ExecCredential, ExecPlugin } from './exec-plugin.ts';
import type { Cluster, User } from './kubeconfig.schema.ts';
import { selectContext } from './kubeconfig.ts';

/** kubectl's flags. An empty one counts as not set. */
export interface ClusterChoice {
  kubeconfig?: string;
  context?: string;
  as?: string;
  asGroup?: string[];
}

export interface Credentials {
  server: string;
  /** The context's namespace. */
  namespace: string | undefined;
  /** Set if a plugin logs the user in. */
  plugin?: ExecPlugin;
  /** Asked for each request, since tokens and client certificates rotate. */
  requestOptions(): Promise<RequestOptions>;
}

export function loadCredentials(choice: ClusterChoice): Credentials {
  const { cluster, user, namespace } = selectContext(choice.kubeconfig, choice.context);
  const impersonation = impersonationHeaders(user, choice);
  // As in kubectl, no secret goes over plain HTTP, and a secret in the file wins over a plugin.
  const isSecure = cluster.server.startsWith('https:');
  const { exec, tokenFile, ...secrets }: User = isSecure ? user : {};
  const hasSecret = [
    tokenFile,
    secrets.token,
    secrets.username,
    secrets['client-certificate'],
    secrets['client-certificate-data'],
  ].some(Boolean);
  const plugin = exec && !hasSecret ? new ExecPlugin(exec, cluster) : undefined;
  const config = toKubeConfig(isSecure ? cluster : { ...cluster, 'insecure-skip-tls-verify': true }, secrets);

  const connection = new Connection(config);
  return {
    server: cluster.server,
    namespace,
    plugin,
    async requestOptions() {
      const fromPlugin = await plugin?.credential();
      const options = await connection.options(fromPlugin);
      const token = tokenFile ? readFileSync(tokenFile, 'utf8').trim() : fromPlugin?.token;
      const headers = { ...options.headers, ...impersonation, ...(token && { Authorization: `Bearer ${token}` }) };
      return { ...options, headers };
    },
  };
}

/** client-node makes an agent for each call, and Node a TLS context for each connection. This keeps one of each. */
class Connection {
  private agent: Agent | undefined;
  private files: SecureContextOptions | undefined;

  constructor(private readonly config: KubeConfig) {}

  async options(fromPlugin: ExecCredential | undefined): Promise<RequestOptions> {
    const options: RequestOptions = fromPlugin?.cert ? { cert: fromPlugin.cert, key: fromPlugin.key } : {};
    await this.config.applyToHTTPSOptions(options);
    const { ca, cert, key } = options;
    const made = options.agent as Agent;
    this.agent ??= Object.assign(made, { keepAlive: true });
    if (!isDeepStrictEqual(this.files, { ca, cert, key })) {
      Object.assign(this.agent.options, made.options, { secureContext: createSecureContext({ ca, cert, key }) });
      this.files = { ca, cert, key };
    }
    return { ...options, agent: this.agent };
  }
}

/** client-node applies the certificates, the proxy, and a token, password or auth-provider. */
function toKubeConfig(cluster: Cluster, user: User): KubeConfig {
  const name = 'selected';
  const config = new KubeConfig();
  config.loadFromString(
    JSON.stringify({
      'current-context': name,
      contexts: [{ name, context: { cluster: name, user: name } }],
      clusters: [{ name, cluster }],
      users: [{ name, user: { ...user, as: undefined } }],
    }),
  );
  return config;
}

function impersonationHeaders(user: User, { as, asGroup }: ClusterChoice): OutgoingHttpHeaders {
  const name = as || user.as;
  const extras = Object.entries(user['as-user-extra'] ?? {});
  const headers: [string, (string | undefined)[]][] = [
    ['User', [name]],
    ['Uid', [user['as-uid']]],
    ['Group', asGroup ?? user['as-groups'] ?? []],
    ...extras.map(([key, values]): [string, string[]] => [`Extra-${encodeURIComponent(key)}`, values]),
  ];
  // Node sends a header as Latin-1, and the API server reads it as UTF-8.
  const encoded = headers
    .map(
      ([field, values]) =>
        [
          `Impersonate-${field}`,
          values.flatMap((value) => (value ? Buffer.from(value).toString('latin1') : [])),
        ] as const,
    )
    .filter(([, values]) => values.length > 0);
  if (encoded.length > 0 && !name) throw new InputError('impersonating a group needs a user too; pass --as');
  return Object.fromEntries(encoded);
}
