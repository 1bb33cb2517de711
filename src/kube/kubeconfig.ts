// Finds the cluster and the user as kubectl does. client-node's own loader drops fields that it does not know, refuses
// a file over an entry that is not in use, and merges files in another order.
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve, sep } from 'node:path';
import type { ValidateFunction } from 'ajv';
import { load, YAMLException } from 'js-yaml';
import { InputError, messageOf } from '../common/errors.ts';
import { causeOf } from '../common/read-text.ts';
import { listOf, quote } from '../common/text.ts';
import { isMap, listAt, textAt, valueAt, withoutNulls } from '../common/untyped.ts';
import { validate } from '../common/validate.ts';
import { yamlFault } from '../common/yaml-fault.ts';
import { type Cluster, isCluster, isContext, isUser, type User } from './kubeconfig.schema.ts';
import { proxyFor } from './proxy.ts';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const PATH_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

/** There is neither a kubeconfig nor a service account. */
export class NoClusterError extends InputError {}

/** The entries of one context. Their paths are absolute. */
export interface Selection {
  cluster: Cluster;
  user: User;
  namespace: string | undefined;
}

interface File {
  path: string;
  content: unknown;
}

/** Unlike kubectl, this never falls back on localhost:8080. */
export function selectContext(kubeconfig: string | undefined, contextName: string | undefined): Selection {
  const listed = process.env.KUBECONFIG || join(homedir(), '.kube', 'config');
  const files = (kubeconfig ? [kubeconfig] : listed.split(delimiter).filter((path) => existsSync(path))).map(read);
  const known = files.flatMap(({ content }) => listAt(content, 'contexts').map((entry) => textAt(entry, 'name')));
  if (known.length === 0 && !kubeconfig && !contextName) return serviceAccount(listed);

  const name = contextName || (files.map(({ content }) => textAt(content, 'current-context')).find(Boolean) ?? '');
  const context = firstEntry(files, 'context', name, isContext);
  const cluster = context && firstEntry(files, 'cluster', context.cluster, isCluster);
  if (!cluster) {
    const names = listOf([...new Set(known)], 20) || '(none)';
    throw new InputError(`the kubeconfig has no usable context ${quote(name)}; pass --context with one of: ${names}`);
  }
  const server = serverOf(cluster);
  return {
    cluster: { ...cluster, server, 'proxy-url': proxyFor(new URL(server), cluster['proxy-url'], process.env) },
    user: firstEntry(files, 'user', context.user ?? '', isUser) ?? {},
    namespace: context.namespace,
  };
}

function serverOf({ server }: Cluster): string {
  // kubectl takes an address without a scheme for plain HTTP.
  const url = (server.includes('://') ? server : `http://${server}`).replace(/\/+$/, '');
  if (/^https?:/.test(url) && URL.canParse(url)) return url;
  throw new InputError(`the kubeconfig's server ${quote(server)} is not an https:// address`);
}

function read(path: string): File {
  let text = '';
  try {
    text = readFileSync(path, 'utf8');
    const content = load(text, { json: true }) ?? {};
    if (!isMap(content)) throw new Error('it has no clusters, users and contexts');
    return { path, content };
  } catch (error) {
    const fault = error instanceof YAMLException && yamlFault(error, text);
    const cause = fault ? `${fault.reason} at line ${fault.line}` : causeOf(error);
    throw new InputError(`cannot read the kubeconfig ${path}: ${cause}`);
  }
}

/** Of several files that have an entry of this name, the first wins. */
function firstEntry<Entry>(
  files: File[],
  kind: 'context' | 'cluster' | 'user',
  name: string,
  isValid: ValidateFunction<Entry>,
): Entry | undefined {
  for (const { path, content } of files) {
    const named = listAt(content, `${kind}s`).find((entry) => textAt(entry, 'name') === name);
    if (!named) continue;
    const entry = withoutNulls(valueAt(named, kind) ?? {});
    try {
      return validate(isValid, withAbsolutePaths(entry, dirname(path)), [kind]);
    } catch (error) {
      throw new InputError(`the kubeconfig ${path}, ${kind} ${quote(name)}: ${messageOf(error)}`);
    }
  }
  return undefined;
}

/** A path counts from the folder of its kubeconfig. A command without a slash is looked up in PATH. */
function withAbsolutePaths(entry: unknown, folder: string): unknown {
  if (!isMap(entry)) return entry;
  for (const field of PATH_FIELDS) if (textAt(entry, field)) entry[field] = resolve(folder, textAt(entry, field));
  const command = textAt(entry, 'exec', 'command');
  if (isMap(entry.exec) && command.includes(sep)) entry.exec.command = resolve(folder, command);
  return entry;
}

/** A Pod reaches its own API server directly, whatever proxy it has for the world outside. */
function serviceAccount(listed: string): Selection {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  const tokenFile = join(SERVICE_ACCOUNT, 'token');
  if (!host || !existsSync(tokenFile)) {
    throw new NoClusterError(`no cluster to talk to: there is no kubeconfig at ${listed}; pass --kubeconfig`);
  }
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const namespaceFile = join(SERVICE_ACCOUNT, 'namespace');
  return {
    cluster: { server, 'certificate-authority': join(SERVICE_ACCOUNT, 'ca.crt') },
    user: { tokenFile },
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : undefined,
  };
}
