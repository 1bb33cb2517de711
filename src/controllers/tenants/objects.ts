// The objects that the reconciler owns whole: access, limits and network policies.
import { digestOf } from '../../common/digest.ts';
import { hasStatus, ignoreStatus } from '../../kube/client.ts';
import type { Kind } from '../../kube/informer.ts';
import { APP_MANAGED_BY } from '../../kube/resource.ts';
import type { Named } from '../../kube/store.ts';
import { RBAC_GROUP } from '../../policy/provisioning/access.ts';
import type { Api } from './api.ts';

/** An object as the cache keeps it. */
export interface Digested extends Named {
  digest: string;
}

export interface Desired extends Digested {
  content: Record<string, unknown>;
}

interface OwnedKind extends Kind<Digested> {
  kind: string;
}

function owned(group: string, kind: string, plural: string, fields: string[]): OwnedKind {
  const read = (object: { metadata: Named } & Record<string, unknown>): Digested => ({
    name: object.metadata.name,
    namespace: object.metadata.namespace,
    digest: digestOf(Object.fromEntries(fields.map((field) => [field, object[field]]))),
  });
  return { group, versions: ['v1'], kind, plural, selectors: { labelSelector: `${APP_MANAGED_BY}=paasgate` }, read };
}

export const OWNED = {
  limitRanges: owned('', 'LimitRange', 'limitranges', ['spec']),
  networkPolicies: owned('networking.k8s.io', 'NetworkPolicy', 'networkpolicies', ['spec']),
  roleBindings: owned(RBAC_GROUP, 'RoleBinding', 'rolebindings', ['roleRef', 'subjects']),
  clusterRoles: owned(RBAC_GROUP, 'ClusterRole', 'clusterroles', ['rules']),
  clusterRoleBindings: owned(RBAC_GROUP, 'ClusterRoleBinding', 'clusterrolebindings', ['roleRef', 'subjects']),
};
export type OwnedName = keyof typeof OWNED;

export function desired(name: string, content: Record<string, unknown>): Desired {
  return { name, content, digest: digestOf(content) };
}

/** Makes stored objects equal to the desired ones. */
export class ObjectWriter {
  /** The API server fills in defaults and respells quantities. This maps a desired digest to the one that it stores. */
  private readonly storedAs = new Map<string, string>();

  constructor(private readonly api: Api) {}

  /** Tries every object, and then throws the first failure: a role that cannot be granted must not delay a removal. */
  async sync(
    kind: OwnedKind,
    stored: readonly Digested[],
    wanted: readonly Desired[],
    namespace?: string,
  ): Promise<void> {
    const unwanted = stored.filter(({ name }) => !wanted.some((object) => object.name === name));
    const writes = unwanted.map((object) => this.delete(kind, object));
    for (const object of wanted) {
      const digest = stored.find(({ name }) => name === object.name)?.digest;
      if (digest === object.digest || (digest && digest === this.storedAs.get(object.digest))) continue;
      writes.push(this.write(kind, { ...object, namespace }, digest !== undefined));
    }
    await Promise.allSettled(writes);
    await Promise.all(writes);
  }

  private async write(kind: OwnedKind, object: Desired, exists: boolean): Promise<void> {
    try {
      await (exists ? this.replace(kind, object) : this.apply(kind, object));
    } catch (error) {
      // A roleRef cannot be changed. And a binding that may not be updated must not go on granting what it did.
      const isStuckBinding =
        'roleRef' in object.content && (hasStatus(error, 422) || (exists && hasStatus(error, 403)));
      if (isStuckBinding) await this.delete(kind, object);
      else if (!exists || !hasStatus(error, 404)) throw error;
      await this.apply(kind, object);
    }
  }

  private async apply(kind: OwnedKind, { name, namespace, content }: Desired): Promise<void> {
    const metadata = { name, namespace, labels: { [APP_MANAGED_BY]: 'paasgate' } };
    await this.api.apply(kind, kind.kind, { metadata, ...content });
  }

  private async replace(kind: OwnedKind, object: Desired): Promise<void> {
    const { digest } = kind.read(await this.api.replaceFields(kind, object, object.content));
    if (digest !== object.digest) this.storedAs.set(object.digest, digest);
  }

  private async delete(kind: OwnedKind, object: Named): Promise<void> {
    await this.api.delete(kind, object).catch(ignoreStatus(404));
  }
}
