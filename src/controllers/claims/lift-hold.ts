import type { Logger } from 'pino';
import { KINDS } from '../../cache/kinds.ts';
import { messageOf } from '../../common/errors.ts';
import { forAll } from '../../common/for-all.ts';
import { pause } from '../../common/timing.ts';
import type { Client } from '../../kube/client.ts';
import { listAll, pathOf } from '../../kube/resource.ts';
import { HAS_GROUP_LABEL } from '../../policy/fsgroup/markers.ts';

/** During a rollout the old replicas put the label back, and a watch would race them without pause. */
const INTERVAL_MS = 15_000;

/** For the modes `warn` and `off`, in which no Pod gets its group: a claim that kept its label would hold Pods for good. */
export async function keepHoldLifted(client: Client, log: Logger, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await removeLabels(client).catch((error: unknown) => {
      log.warn({ cause: messageOf(error) }, 'cannot take the label for the hold off claims');
    });
    await pause(INTERVAL_MS, signal);
  }
}

async function removeLabels(client: Client): Promise<void> {
  const call = { method: 'PATCH', body: { metadata: { labels: { [HAS_GROUP_LABEL]: null } } } } as const;
  const labelled = await listAll(client, { ...KINDS.claims, selectors: { labelSelector: HAS_GROUP_LABEL } });
  await forAll(labelled, (claim) => client.find(pathOf(KINDS.claims, 'v1', claim), call));
}
