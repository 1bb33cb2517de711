import type { V1Pod } from '@kubernetes/client-node';
import { hasStatus } from '../kube/client.ts';
import { backoffMs } from '../kube/backoff.ts';
import { pathOf } from '../kube/resource.ts';
import { watch } from '../kube/watch.ts';
import { messageOf } from '../common/errors.ts';
import { pause } from '../common/timing.ts';
import { KINDS } from '../cache/kinds.ts';
import type { Services } from './services.ts';

const WATCH = { seconds: 10, graceMs: 5000 };
/** A creation time has whole seconds, and comes from another machine's clock. */
const CLOCK_SLACK_MS = 2000;

/** Reports each Pod that is stored in a namespace after `resourceVersion`, until `signal` aborts. Never rejects. */
export async function watchNewPods(
  { client, log }: Services,
  { namespace, resourceVersion }: { namespace: string; resourceVersion: string },
  signal: AbortSignal,
  onPod: (pod: V1Pod) => void,
): Promise<void> {
  const startedAt = Date.now();
  let notBefore = 0;
  for (let failures = 0; !signal.aborted;) {
    let pauseMs = backoffMs(1);
    try {
      await watch<V1Pod>(client, pathOf(KINDS.pods, 'v1', { namespace }), {
        ...WATCH,
        resourceVersion,
        selectors: undefined,
        signal,
        onEvent: ({ type, object }) => {
          // A replay of all Pods comes in no order, so it gives no position to resume from.
          if (notBefore === 0) resourceVersion = object.metadata.resourceVersion;
          if (type === 'ADDED' && new Date(object.metadata.creationTimestamp ?? 0).getTime() >= notBefore)
            onPod(object);
        },
      });
      failures = 0;
    } catch (error) {
      // A restarted API server has no history. It can replay the Pods that exist, and their age tells which are new.
      if (hasStatus(error, 410)) [resourceVersion, notBefore] = ['', startedAt - CLOCK_SLACK_MS];
      pauseMs = backoffMs(++failures, error);
      log.debug({ namespace, cause: messageOf(error) }, 'the watch on new Pods ended');
    }
    await pause(pauseMs, signal);
  }
}
