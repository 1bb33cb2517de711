import type { V1PersistentVolumeClaim } from '@kubernetes/client-node';
import type { Logger } from 'pino';
import type { Inventory } from '../../cache/inventory.ts';
import { KINDS } from '../../cache/kinds.ts';
import { messageOf } from '../../common/errors.ts';
import { type Client, hasStatus } from '../../kube/client.ts';
import { pathOf } from '../../kube/resource.ts';
import { keyOf } from '../../kube/store.ts';
import { WorkQueue } from '../../kube/work-queue.ts';
import { CHANGED_ANNOTATION, GROUP_ANNOTATION, HAS_GROUP_LABEL, parseGroup } from '../../policy/fsgroup/markers.ts';
import { type Claim, readClaim } from '../../policy/fsgroup/model.ts';
import { dueRecordOf } from '../../policy/fsgroup/record.ts';

/** Few, since reviews wait for the same API server, and the policy counts a record that is due as written. */
const WORKERS = 4;

interface MetadataPatch {
  labels: Record<string, string | null>;
  annotations?: Record<string, string | undefined>;
}

/**
 * Records on each claim the group that its stored Pods show, and labels the claims that have one for the hold.
 * It writes only over the version that it has just read, so every replica may run it.
 */
export class ClaimReconciler {
  written = 0;
  failed = 0;
  readonly queue = new WorkQueue({
    workers: WORKERS,
    reconcile: (key) => this.reconcile(key),
    onFailure: (key, error) => {
      if (hasStatus(error, 409)) return;
      this.failed++;
      const [namespace, claim] = key.split('/');
      this.log.error({ namespace, claim, cause: messageOf(error) }, 'cannot record a group');
    },
  });

  constructor(
    private readonly client: Client,
    private readonly inventory: Inventory,
    private readonly log: Logger,
  ) {}

  /** Call it before the first lists are in. */
  start(): void {
    const { inventory } = this;
    const { claims, pendingPods, groupedPods } = inventory.stores;
    const enqueue = (claim: Claim | undefined): void => {
      if (claim && this.patchFor(claim)) this.queue.add(keyOf(claim));
    };
    claims.subscribe(({ item }) => enqueue(item));
    for (const pods of [pendingPods, groupedPods]) {
      pods.subscribe(({ item }) => item.claims.forEach((name) => enqueue(inventory.claim(item.namespace, name))));
    }
    this.queue.start();
  }

  private async reconcile(key: string): Promise<void> {
    const cached = this.inventory.stores.claims.get(key);
    if (!cached || !this.patchFor(cached)) return;
    const path = pathOf(KINDS.claims, 'v1', cached);
    const stored = await this.client.find<V1PersistentVolumeClaim>(path);
    const patch = stored && this.patchFor(readClaim(stored));
    if (!patch) return;
    const metadata = { ...patch, resourceVersion: stored.metadata?.resourceVersion };
    await this.client.find(path, { method: 'PATCH', body: { metadata } });
    const group = patch.annotations?.[GROUP_ANNOTATION];
    if (group === undefined) return;
    this.written++;
    this.log.info({ namespace: cached.namespace, claim: cached.name, group: Number(group) }, 'recorded a group');
  }

  /** Undefined if the claim is as it should be. */
  private patchFor(claim: Claim): MetadataPatch | undefined {
    const due = dueRecordOf(claim, this.inventory);
    const hasGroup = (due?.group ?? parseGroup(claim.group)) !== undefined;
    const labels = { [HAS_GROUP_LABEL]: hasGroup ? 'true' : null };
    if (!due) return hasGroup === claim.hasGroupLabel ? undefined : { labels };
    return { labels, annotations: { [GROUP_ANNOTATION]: String(due.group), [CHANGED_ANNOTATION]: due.changedAt } };
  }
}
