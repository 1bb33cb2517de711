import type { V1Namespace } from '@kubernetes/client-node';
import { KINDS } from '../../cache/kinds.ts';
import { messageOf } from '../../common/errors.ts';
import { mapAll } from '../../common/for-all.ts';
import { groupBy } from '../../common/group-by.ts';
import { applyCall, type Client, hasStatus } from '../../kube/client.ts';
import { APP_MANAGED_BY, list, listAll, pathOf, type Resource } from '../../kube/resource.ts';
import { type Contents, contentsOf, hasContents, type ObjectFinding, SOURCE } from './contents.ts';

/** Every Report has this name, so RBAC can keep paasgate from those of other tools. */
const NAME = 'paasgate';
const [GROUP, VERSION] = ['openreports.io', 'v1alpha1'];
const REPORTS: Resource = { group: GROUP, versions: [VERSION], plural: 'reports' };
const CLUSTER_REPORTS: Resource = { ...REPORTS, plural: 'clusterreports' };

/** A namespace, or undefined for the cluster. */
type Home = string | undefined;
type Stored = Contents & { metadata: { namespace?: string } };

export interface Outcome {
  written: number;
  removed: number;
  unchanged: number;
  /** A line for each Report that could not be written or removed. */
  failures: string[];
}

/**
 * Gives each namespace with findings its Report, and the cluster-scoped objects a ClusterReport. It removes all other
 * Reports of paasgate, so `findings` must be those of the whole cluster.
 */
export async function reconcileReports(client: Client, findings: readonly ObjectFinding[]): Promise<Outcome> {
  const now = Date.now();
  const outcome: Outcome = { written: 0, removed: 0, unchanged: 0, failures: [] };
  const unreported = groupBy(findings, ({ object }) => object.namespace);
  // Undefined contents stand for a removal.
  const due = new Map<Home, Contents | undefined>();
  await forEachStored(client, (stored) => {
    const home = stored.metadata.namespace;
    const current = unreported.get(home);
    unreported.delete(home);
    const wanted = current && contentsOf(current, now, stored);
    if (wanted && hasContents(stored, wanted)) outcome.unchanged++;
    else if (wanted || stored.source === SOURCE) due.set(home, wanted);
  });
  for (const [home, current] of unreported) due.set(home, contentsOf(current, now));

  async function settle([home, contents]: [Home, Contents | undefined]): Promise<void> {
    try {
      await store(client, home, contents);
      outcome[contents ? 'written' : 'removed']++;
    } catch (error) {
      // One namespace's quota or admission policy must not cost the others their Reports.
      if (hasStatus(error, 0)) throw error;
      if (home !== undefined && (await isGoing(client, home))) return;
      outcome.failures.push(`${home === undefined ? 'the ClusterReport' : `namespace ${home}`}: ${messageOf(error)}`);
    }
  }
  await mapAll(due, settle);
  return outcome;
}

async function forEachStored(client: Client, use: (stored: Stored) => void): Promise<void> {
  for (const resource of [REPORTS, CLUSTER_REPORTS]) {
    if (await list(client, resource, { name: NAME }, (reports: Stored[]) => reports.forEach(use))) continue;
    throw new Error(
      `the cluster does not serve ${resource.plural} of ${GROUP}/${VERSION}; install the OpenReports CRDs`,
    );
  }
}

async function store(client: Client, namespace: Home, contents: Contents | undefined): Promise<unknown> {
  const [resource, kind] = namespace === undefined ? [CLUSTER_REPORTS, 'ClusterReport'] : [REPORTS, 'Report'];
  const path = pathOf(resource, VERSION, { namespace, name: NAME });
  if (!contents) return client.find(path, { method: 'DELETE' });
  const metadata = { name: NAME, labels: { [APP_MANAGED_BY]: 'paasgate' } };
  // Server-side apply is the only way to create an object under a rule with `resourceNames`.
  return client.call(path, applyCall({ apiVersion: `${GROUP}/${VERSION}`, kind, metadata, ...contents }));
}

/** A namespace that is deleted, or being deleted, takes no new object and needs no Report. */
async function isGoing(client: Client, name: string): Promise<boolean> {
  const found = await listAll(client, { ...KINDS.namespaces, read: (whole: V1Namespace) => whole }, { name });
  return found.every(({ metadata }) => metadata?.deletionTimestamp);
}
