import type { Cluster } from './cluster.ts';
import { claim, collectionOf, csiDriver, namespace, paas, storageClass } from './objects.ts';
import { eventually } from './processes.ts';
import { create, type Webhook } from './webhook.ts';

/**
 * Creates an object through the API server, and puts what happened in a word: `allowed`, the rules that denied it,
 * a Pod's group or `no group`; or `unavailable` (paasgate had no facts), `unchecked` (it gave a Pod no verdict) `held` or `failed`.
 */
export async function verdictOn(cluster: Cluster, object, query = '?dryRun=All'): Promise<string> {
  const { status, body } = await cluster.request('POST', collectionOf(object) + query, object);
  if (status === 201 && object.kind === 'Pod') {
    if (!body.metadata.labels?.['paasgate.io/injected-group']) return 'unchecked';
    return String(body.spec.securityContext.fsGroup ?? 'no group');
  }
  if (status === 403 && body.message.includes('paasgate-hold')) return 'held';
  if (status === 201) return 'allowed';
  if (status === 503 && body.message?.includes('This is temporary')) return 'unavailable';
  const rules = body.details?.causes?.flatMap(({ message }) => /^\[([-a-z]+)\]/.exec(message)?.[1] ?? []);
  return rules?.join() || `failed: ${status} ${body.message}`;
}

/** The class `file`, whose volumes take a group, and `none`, whose volumes do not. */
export const STORAGE = [
  csiDriver('file.test', 'File'),
  csiDriver('none.test', 'None'),
  storageClass('file', 'file.test'),
  storageClass('none', 'none.test'),
];

/** A Paas with the group `dev` and the namespace `<name>-app`, where the claim `data` has group 2000. */
export function createTenant(cluster: Cluster, name: string) {
  return create(
    cluster,
    paas(name, { namespaces: ['app'], groups: ['dev'] }),
    namespace(`${name}-app`, name),
    claim(`${name}-app/data`, { storageClassName: 'file', group: 2000 }),
  );
}

/** Waits until all caches are current. There are ten if both jobs are on. */
export const untilCurrent = (webhook: Webhook, caches = 10) =>
  eventually(async () => (await webhook.metric('paasgate_cache_current')) === caches, 60_000);
