import { Client } from '../kube/client.ts';
import { type ClusterChoice, loadCredentials } from '../kube/credentials.ts';

/** `namespace` is the one that kubectl would use. */
export function connect(choice: ClusterChoice): { client: Client; namespace: string } {
  const credentials = loadCredentials(choice);
  return { client: new Client(credentials), namespace: credentials.namespace || 'default' };
}
