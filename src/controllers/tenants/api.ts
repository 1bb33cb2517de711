import { applyCall, type Call, type Client } from '../../kube/client.ts';
import type { Kind } from '../../kube/informer.ts';
import { list, listAll, pathOf, type Resource, type Scope } from '../../kube/resource.ts';
import type { Named } from '../../kube/store.ts';

/** The cache is behind the API server. Its next event brings another try, so this is no failure. */
export class StaleError extends Error {}

/** The calls of one term as leader. They all end with the term. */
export class Api {
  constructor(
    private readonly client: Client,
    readonly signal: AbortSignal,
    private readonly onWrite: (plural: string) => void,
  ) {}

  list<Item extends Named>(kind: Kind<Item>, scope: Scope = {}): Promise<Item[]> {
    return listAll(this.client, kind, { ...scope, signal: this.signal });
  }

  /** False too if the resource is not served. */
  async hasAny(resource: Resource, scope: Scope): Promise<boolean> {
    let count = 0;
    await list(this.client, resource, { ...scope, signal: this.signal }, (objects) => (count += objects.length));
    return count > 0;
  }

  apply(resource: Resource, kind: string, object: { metadata: Named } & Record<string, unknown>): Promise<never> {
    const apiVersion = [resource.group, resource.versions[0]].filter(Boolean).join('/');
    return this.write(resource, object.metadata, applyCall({ apiVersion, kind, ...object }));
  }

  mergePatch(resource: Resource, target: Named, body: object, subresource = ''): Promise<never> {
    return this.write(resource, target, { method: 'PATCH', body }, subresource);
  }

  /** Sets whole fields. An apply would leave inside them what others have added. */
  replaceFields(resource: Resource, target: Named, fields: object): Promise<never> {
    return this.write(resource, target, {
      method: 'PATCH',
      query: { fieldValidation: 'Strict' },
      headers: { 'content-type': 'application/json-patch+json' },
      body: Object.entries(fields).map(([field, value]: [string, unknown]) => ({
        op: 'add',
        path: `/${field}`,
        value,
      })),
    });
  }

  delete(resource: Resource, target: Named, preconditions?: { uid: string; resourceVersion: string }): Promise<never> {
    return this.write(resource, target, { method: 'DELETE', body: { preconditions } });
  }

  private write(resource: Resource, target: Named, call: Call, subresource = ''): Promise<never> {
    this.onWrite(resource.plural);
    const path = pathOf(resource, resource.versions[0] ?? '', target) + (subresource && `/${subresource}`);
    const query = { ...call.query, ...(call.method === 'PATCH' && { fieldManager: 'paasgate' }) };
    return this.client.call(path, { ...call, query, signal: this.signal });
  }
}
