import { existsSync, readFileSync } from 'node:fs';
import type { Agent, RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { load } from 'js-yaml';
import { InputError } from '../common/errors.ts';
import { causeOf } from '../common/read-text.ts';

export interface ClusterChoice {
  kubeconfig?: string;
  context?: string;
}

export interface Credentials {
  server: string;
  /** The context's namespace. */
  namespace: string | undefined;
  /** Asked for each request, since tokens and client certificates rotate. */
  requestOptions(): Promise<RequestOptions>;
}

/** There is neither a kubeconfig nor a service account. */
export class NoClusterError extends InputError {}

const SERVICE_ACCOUNT_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

/** How the library describes the token file of a Pod. */
interface TokenSource {
  config?: { tokenFile?: string };
}

/** Finds the cluster as kubectl does, but never falls back on localhost:8080. */
export function loadCredentials(choice: ClusterChoice): Credentials {
  const config = loadKubeConfig(choice.kubeconfig);
  if (choice.context !== undefined) config.setCurrentContext(choice.context);
  const context = config.getContextObject(config.getCurrentContext());
  const cluster = config.getCurrentCluster();
  if (!context || !cluster) {
    const known = config.getContexts().map(({ name }) => name);
    throw new InputError(
      `the kubeconfig has no usable context "${config.getCurrentContext()}"; pass --context with one of: ${known.join(', ') || '(none)'}`,
    );
  }

  const { tokenFile } = (config.getCurrentUser()?.authProvider as TokenSource | undefined)?.config ?? {};
  let agent: Agent | undefined;
  return {
    server: cluster.server.replace(/\/+$/, ''),
    namespace: context.namespace,
    async requestOptions() {
      const options: RequestOptions = {};
      await config.applyToHTTPSOptions(options);
      // The library would go on sending a replaced token for a minute.
      if (tokenFile)
        Object.assign(options.headers ?? {}, { Authorization: `Bearer ${readFileSync(tokenFile, 'utf8').trim()}` });
      // The library makes an agent for each call. Keep the first, so that connections are reused.
      const made = options.agent as Agent;
      agent ??= Object.assign(made, { keepAlive: true });
      Object.assign(agent.options, made.options);
      return { ...options, agent };
    },
  };
}

function loadKubeConfig(flag: string | undefined): KubeConfig {
  const merged = new KubeConfig();
  const listed = process.env.KUBECONFIG || join(homedir(), '.kube', 'config');
  const files = flag === undefined ? listed.split(delimiter).filter((file) => existsSync(file)) : [flag];
  if (files.length === 0) {
    if (!process.env.KUBERNETES_SERVICE_HOST || !existsSync(SERVICE_ACCOUNT_TOKEN)) {
      throw new NoClusterError(`no cluster to talk to: there is no kubeconfig at ${listed}; pass --kubeconfig`);
    }
    merged.loadFromCluster();
    return merged;
  }
  // kubectl lets the first file win; the library's own merge refuses a repeated name and takes the last context.
  const configs = files.map(readKubeConfig);
  merged.loadFromOptions({
    clusters: configs.flatMap(({ clusters }) => clusters),
    users: configs.flatMap(({ users }) => users),
    contexts: configs.flatMap(({ contexts }) => contexts),
    currentContext: configs.find(({ currentContext }) => currentContext)?.currentContext ?? '',
  });
  return merged;
}

function readKubeConfig(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(file);
    addTokenFiles(config, file);
  } catch (error) {
    // A YAML error goes on to quote the file, which holds keys.
    throw new InputError(`cannot read the kubeconfig ${file}: ${causeOf(error).replace(/\n.*/s, '')}`);
  }
  return config;
}

/** The library passes over a user's `tokenFile`. */
function addTokenFiles(config: KubeConfig, file: string): void {
  const text = readFileSync(file, 'utf8');
  if (!text.includes('tokenFile')) return;
  const { users } = load(text) as { users?: { user?: { tokenFile?: string } }[] };
  config.users = config.users.map((user, index) => {
    const tokenFile = users?.[index]?.user?.tokenFile;
    return tokenFile ? { ...user, authProvider: { config: { tokenFile: resolve(dirname(file), tokenFile) } } } : user;
  });
}
