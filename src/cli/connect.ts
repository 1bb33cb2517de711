import { Api } from '../cluster/api.ts';
import { type ClusterChoice, loadCredentials } from '../cluster/credentials.ts';

/** `namespace` is the one that kubectl would use. */
export function connect(choice: ClusterChoice): { api: Api; namespace: string } {
  const credentials = loadCredentials(choice);
  return { api: new Api(credentials), namespace: credentials.namespace || 'default' };
}
