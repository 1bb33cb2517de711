import type { RbacV1Subject, V1RoleBinding } from '@kubernetes/client-node';
import { digestOf } from '../../common/digest.ts';
import { forAll } from '../../common/for-all.ts';
import { membersOf } from '../../policy/provisioning/access.ts';
import type { PaasSpec } from '../../policy/provisioning/objects.schema.ts';
import type { Requests } from '../../policy/provisioning/requests.ts';
import { among, possibleHolders } from '../../policy/provisioning/revocation.ts';
import type { Api } from './api.ts';
import type { TenantCache } from './cache.ts';
import { mappingsOf } from './config.ts';
import { parseGroups, restrictionOf } from './marks.ts';
import { isManaged } from './namespaces.ts';
import { desired, type Digested, type ObjectWriter, OWNED } from './objects.ts';

interface Binding {
  kind: 'roleBindings' | 'clusterRoleBindings';
  cached: Digested;
  /** Changes whenever `keep` may give another answer. */
  terms: string;
  keep(subjects: RbacV1Subject[], role: string): RbacV1Subject[];
}

/** Takes subjects out of the bindings of a Paas that cannot be provisioned, and never adds one. */
export class Revoker {
  /** The cache has no subjects, so a binding is read live: once for each version of it and of its terms. */
  private readonly checked = new WeakMap<Digested, string>();

  constructor(
    private readonly api: Api,
    private readonly cache: TenantCache,
    private readonly objects: ObjectWriter,
  ) {}

  /** Tries every binding, and then throws the first failure. */
  async revoke(paas: string, spec: PaasSpec, { requests }: Requests): Promise<void> {
    const { owned, namespaces } = this.cache;
    const mappings = mappingsOf(this.cache);
    const terms = digestOf([spec.groups, mappings]);
    const bindings = owned.clusterRoleBindings.find(paas).map((cached): Binding => ({
      kind: 'clusterRoleBindings',
      cached,
      terms,
      keep: (subjects) => among(subjects, membersOf(spec)),
    }));
    for (const { name, marks } of namespaces.store.find(paas).filter((namespace) => isManaged(namespace, paas))) {
      // A new restriction counts at once. The stored one counts too, since an invalid spec must not lift it.
      const restrictions = [marks.groups, restrictionOf(marks, requests.get(name)).groups];
      const keep: Binding['keep'] = (subjects, role) =>
        restrictions.reduce(
          (left, only) => among(left, possibleHolders(spec, parseGroups(only), mappings, role)),
          subjects,
        );
      for (const cached of owned.roleBindings.find(name)) {
        bindings.push({ kind: 'roleBindings', cached, terms: terms + restrictions.join(), keep });
      }
    }
    await forAll(bindings, (binding) => this.prune(binding));
  }

  private async prune(binding: Binding): Promise<void> {
    const { cached, terms } = binding;
    if (this.checked.get(cached) === terms) return;
    const kind = OWNED[binding.kind];
    const read = (object: V1RoleBinding): V1RoleBinding & Digested => ({ ...object, ...kind.read(object as never) });
    for (const stored of await this.api.list({ ...kind, read }, { name: cached.name, namespace: cached.namespace })) {
      const { name, namespace, roleRef, subjects = [] } = stored;
      const left = binding.keep(subjects, roleRef.name);
      if (left.length === subjects.length) continue;
      const wanted = left.length > 0 ? [desired(name, { roleRef, subjects: left })] : [];
      await this.objects.sync(kind, [stored], wanted, namespace);
    }
    this.checked.set(cached, terms);
  }
}
