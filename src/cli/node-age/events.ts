import { messageOf } from '../../common/errors.ts';
import { mapAll } from '../../common/for-all.ts';
import { printable } from '../../common/text.ts';
import { Client } from '../../kube/client.ts';
import { type ClusterChoice, loadCredentials } from '../../kube/credentials.ts';
import { NoClusterError } from '../../kube/kubeconfig.ts';
import type { Change } from '../../node-age/node-store.ts';
import { clusterFlagIn } from '../options.ts';
import { recordChange } from './api.ts';

/** The API server may well be down during a re-image, and the restore is already done. */
const TIMEOUT_MS = 5000;

/** Leaves an Event on each changed Node, where there is API access. A failure is only a warning. */
export class NodeEvents {
  private readonly client: Client | undefined;

  /** Throws only if the flags name a kubeconfig or context that cannot be used. */
  constructor(choice: ClusterChoice) {
    try {
      this.client = new Client(loadCredentials(choice), TIMEOUT_MS);
    } catch (error) {
      if (clusterFlagIn(choice)) throw error;
      if (!(error instanceof NoClusterError)) warn(error);
    }
  }

  async record(changes: Change[]): Promise<void> {
    const { client } = this;
    if (client) await mapAll(changes, (change) => recordChange(client, change)).catch(warn);
  }
}

function warn(error: unknown): void {
  console.error(`Warning: cannot leave Events on the Nodes: ${printable(messageOf(error))}`);
}
