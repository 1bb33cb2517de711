import { type Client, type Call, hasStatus, type Page } from './client.ts';

/** The recommended label for the tool that owns an object. */
export const APP_MANAGED_BY = 'app.kubernetes.io/managed-by';

export interface Resource {
  /** Empty for the core group. */
  group: string;
  /** Best first. A cluster may serve any of them, or none. */
  versions: readonly string[];
  plural: string;
  /** These narrow every list and watch of it. */
  namespace?: string;
  selectors?: { labelSelector?: string; fieldSelector?: string };
}

/** Narrows a list to a namespace, a name, or both. */
export interface Scope {
  namespace?: string;
  name?: string;
}

export interface ListOptions extends Scope {
  signal?: AbortSignal;
  pageSize?: number;
}

export interface Listing {
  version: string;
  resourceVersion: string;
}

export function pathOf(resource: Resource, version: string, scope: Scope = {}): string {
  const { group, plural } = resource;
  const { namespace = resource.namespace, name } = scope;
  const steps = [group ? `apis/${group}` : 'api', version];
  if (namespace !== undefined) steps.push('namespaces', encodeURIComponent(namespace));
  steps.push(plural);
  if (name !== undefined) steps.push(encodeURIComponent(name));
  return `/${steps.join('/')}`;
}

/**
 * Lists in the best version that is served, and returns undefined if none is. One object is read as a list too:
 * then a 404 can only mean "not served", and never passes for "no such object".
 */
export async function list(
  client: Client,
  resource: Resource,
  { namespace, name, signal, pageSize }: ListOptions,
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- the caller knows what the resource holds
  onPage: (items: any[]) => void,
): Promise<Listing | undefined> {
  const query: Call['query'] = { ...resource.selectors };
  if (name !== undefined) {
    const byName = `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
    query.fieldSelector = query.fieldSelector ? `${query.fieldSelector},${byName}` : byName;
  }
  if (pageSize !== undefined) query.limit = String(pageSize);
  for (const version of resource.versions) {
    let last: Page<unknown> | undefined;
    try {
      for await (last of client.pages(pathOf(resource, version, { namespace }), { query, signal })) onPage(last.items);
    } catch (error) {
      // A list that breaks off halfway has handed out objects, and cannot start over unnoticed.
      if (last || !hasStatus(error, 404)) throw error;
    }
    if (last) return { version, resourceVersion: last.metadata.resourceVersion };
  }
  return undefined;
}

/** Each object, as `kind.read` cuts it down. Throws if the resource is not served, which must not pass for "none". */
export async function listAll<Item>(
  client: Client,
  kind: Resource & { read(object: never): Item },
  options: ListOptions = {},
): Promise<Item[]> {
  const items: Item[] = [];
  const listing = await list(client, kind, options, (objects) => {
    for (const object of objects) items.push(kind.read(object as never));
  });
  if (!listing) throw new Error(`the API server does not serve ${kind.plural}`);
  return items;
}

/** The best version that is served now. */
export async function servedVersion(
  client: Client,
  resource: Resource,
  signal?: AbortSignal,
): Promise<string | undefined> {
  for (const version of resource.versions) {
    if (await client.find(pathOf(resource, version), { query: { limit: '1' }, signal })) return version;
  }
  return undefined;
}

/** How far the cluster's history has come. */
export async function latestRevision(
  client: Client,
  resource: Resource,
  version: string,
  signal?: AbortSignal,
): Promise<number> {
  // RBAC may allow only one name. Any other selector could make the API server read every object to find a match.
  const { fieldSelector = '' } = resource.selectors ?? {};
  const query = { limit: '1', ...(fieldSelector.startsWith('metadata.name=') && { fieldSelector }) };
  const { metadata } = await client.call<Page<unknown>>(pathOf(resource, version), { query, signal });
  return Number(metadata.resourceVersion);
}

/** How many objects exist now, for the price of reading one. Undefined if the API server does not tell. */
export async function countOf(client: Client, resource: Resource, signal?: AbortSignal): Promise<number | undefined> {
  const path = pathOf(resource, resource.versions[0] ?? '');
  const { items, metadata } = await client.call<Page<unknown>>(path, { query: { limit: '1' }, signal });
  if (!metadata.continue) return items.length;
  return metadata.remainingItemCount === undefined ? undefined : items.length + metadata.remainingItemCount;
}
