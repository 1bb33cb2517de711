// The entries of a kubeconfig, under the names that they have in the file.
import { arrayOf, boolean, compile, mapOf, object, string } from '../common/schema.ts';

export interface Context {
  cluster: string;
  user?: string;
  namespace?: string;
}

export interface Cluster {
  server: string;
  'certificate-authority'?: string;
  'certificate-authority-data'?: string;
  'insecure-skip-tls-verify'?: boolean;
  'tls-server-name'?: string;
  'proxy-url'?: string;
  extensions?: { name: string; extension?: unknown }[];
}

export interface Exec {
  apiVersion: string;
  command: string;
  args?: string[];
  env?: { name: string; value?: string }[];
  installHint?: string;
  provideClusterInfo?: boolean;
  interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
}

export interface User {
  'client-certificate'?: string;
  'client-certificate-data'?: string;
  'client-key'?: string;
  token?: string;
  tokenFile?: string;
  username?: string;
  exec?: Exec;
  as?: string;
  'as-uid'?: string;
  'as-groups'?: string[];
  'as-user-extra'?: Record<string, string[]>;
}

const strings = (...names: string[]): Record<string, object> => Object.fromEntries(names.map((name) => [name, string]));

export const isContext = compile<Context>(object(strings('cluster', 'user', 'namespace'), ['cluster']));

export const isCluster = compile<Cluster>(
  object(
    {
      ...strings('server', 'certificate-authority', 'certificate-authority-data', 'tls-server-name', 'proxy-url'),
      'insecure-skip-tls-verify': boolean,
      extensions: arrayOf(object(strings('name'))),
    },
    ['server'],
  ),
);

const exec = object(
  {
    ...strings('command', 'installHint'),
    apiVersion: { enum: ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'] },
    args: arrayOf(string),
    env: arrayOf(object(strings('name', 'value'), ['name'])),
    provideClusterInfo: boolean,
    interactiveMode: { enum: ['Never', 'IfAvailable', 'Always'] },
  },
  ['apiVersion', 'command'],
);

export const isUser = compile<User>(
  object({
    ...strings('client-certificate', 'client-certificate-data', 'client-key', 'client-key-data'),
    ...strings('token', 'tokenFile', 'username', 'password', 'as', 'as-uid'),
    'as-groups': arrayOf(string),
    'as-user-extra': mapOf(arrayOf(string)),
    exec,
  }),
);
