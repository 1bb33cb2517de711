import type { RbacV1Subject } from '@kubernetes/client-node';
import { membersOf, RBAC_GROUP, readerRules, subjectsByRole } from '../../policy/provisioning/access.ts';
import { limitsUnder } from '../../policy/provisioning/limit-range.ts';
import type { PaasConfigSpec, PaasSpec } from '../../policy/provisioning/objects.schema.ts';
import type { NamespaceSettings } from '../../policy/provisioning/settings.ts';
import type { ResourceList } from '../../policy/quota/amounts.ts';
import { type Marks, parseGroups } from './marks.ts';
import { type Desired, desired } from './objects.ts';

const READER_ROLE_PREFIX = 'paasgate:paas:';

/** Empty for a role of another name. */
export function paasOfReaderRole(name: string): string {
  return name.startsWith(READER_ROLE_PREFIX) ? name.slice(READER_ROLE_PREFIX.length) : '';
}

/** The objects that a Paas should have. Most of its namespaces get the same ones, which are worked out once. */
export class Contents {
  readonly networkPolicies: Desired[];
  private readonly bindings = new Map<string | undefined, Desired[]>();
  private readonly limits = new Map<ResourceList, Desired[]>();

  constructor(
    private readonly paas: string,
    private readonly spec: PaasSpec,
    private readonly config: PaasConfigSpec | undefined,
    private readonly settings: NamespaceSettings,
  ) {
    this.networkPolicies = Object.entries(settings.networkPolicies).map(([name, spec]) => desired(name, { spec }));
  }

  roleBindings({ groups }: Marks): Desired[] {
    const bindings =
      this.bindings.get(groups) ??
      [...subjectsByRole(this.spec, parseGroups(groups), this.config)].map(([role, subjects]) =>
        binding(`paas-${role}`, role, subjects),
      );
    this.bindings.set(groups, bindings);
    return bindings;
  }

  limitRanges(total: ResourceList): Desired[] {
    const known = this.limits.get(total);
    if (known) return known;
    const limits = limitsUnder(total, this.settings);
    const ranges = limits.length > 0 ? [desired('paasgate', { spec: { limits } })] : [];
    this.limits.set(total, ranges);
    return ranges;
  }

  /** What lets members read the Paas and these namespaces. */
  readers(namespaces: readonly string[]): { clusterRoles: Desired[]; clusterRoleBindings: Desired[] } {
    const name = READER_ROLE_PREFIX + this.paas;
    const members = membersOf(this.spec);
    if (members.length === 0) return { clusterRoles: [], clusterRoleBindings: [] };
    return {
      clusterRoles: [desired(name, { rules: readerRules(this.paas, namespaces) })],
      clusterRoleBindings: [binding(name, name, members)],
    };
  }
}

function binding(name: string, role: string, subjects: RbacV1Subject[]): Desired {
  return desired(name, { roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name: role }, subjects });
}
