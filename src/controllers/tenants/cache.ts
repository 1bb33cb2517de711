import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { Inventory } from '../../cache/inventory.ts';
import type { KindName } from '../../cache/kinds.ts';
import type { Client } from '../../kube/client.ts';
import { Informer, type Kind } from '../../kube/informer.ts';
import { type Named, Store } from '../../kube/store.ts';
import { prefixesOf } from '../../policy/tenancy/naming.ts';
import { paasOfReaderRole } from './contents.ts';
import {
  CLAIMS,
  crdKind,
  namespaceKind,
  OPERATOR_LEASES,
  PAAS,
  PAAS_CONFIG,
  PAAS_NS,
  SNAPSHOTS,
  type StoredCrd,
} from './kinds.ts';
import type { Guardrails } from './marks.ts';
import { type Digested, OWNED, type OwnedName } from './objects.ts';

export const HAS_OPERATOR_FINALIZER = 'operator';

const byNamespace = ({ namespace = '' }: Named): string[] => [namespace];
const byReaderRole = ({ name }: Named): string[] => [paasOfReaderRole(name)];

/** All that the tenant reconciler reads, kept up to date. */
export class TenantCache {
  /** The same facts, and so the same hierarchy, as the webhook has. */
  readonly inventory = new Inventory();
  readonly informers: Informer<Named>[] = [];
  readonly namespaces;
  readonly paas;
  readonly paasNs;
  readonly paasConfigs;
  /** Claims and snapshots, which keep a namespace from being deleted. Indexed by namespace. */
  readonly data: Store<Named>[];
  readonly operatorLeases;
  readonly crds: Record<'paas' | 'paasNs' | 'paasConfigs', Informer<StoredCrd>>;
  /** Indexed by namespace, or where there is none, by Paas. */
  readonly owned: Record<OwnedName, Store<Digested>>;

  constructor(client: Client, guardrails: Guardrails, log: Logger) {
    const follow = <Item extends Named>(kind: Kind<Item>, termsOf?: (item: Item) => string[]): Informer<Item> => {
      const informer = new Informer(client, kind, new Store(termsOf), log);
      this.informers.push(informer as unknown as Informer<Named>);
      return informer;
    };
    this.namespaces = follow(namespaceKind(guardrails), ({ facts: { holder } }) => (holder ? [holder] : []));
    this.paas = follow(PAAS, ({ hasOperatorFinalizer }) => (hasOperatorFinalizer ? [HAS_OPERATOR_FINALIZER] : []));
    this.paasNs = follow(PAAS_NS, byNamespace);
    this.paasConfigs = follow(PAAS_CONFIG);
    this.data = [CLAIMS, SNAPSHOTS].map((kind) => follow(kind, byNamespace).store);
    this.operatorLeases = follow(OPERATOR_LEASES).store;
    this.crds = {
      paas: follow(crdKind(PAAS)),
      paasNs: follow(crdKind(PAAS_NS)),
      paasConfigs: follow(crdKind(PAAS_CONFIG)),
    };
    this.owned = {
      limitRanges: follow(OWNED.limitRanges, byNamespace).store,
      networkPolicies: follow(OWNED.networkPolicies, byNamespace).store,
      roleBindings: follow(OWNED.roleBindings, byNamespace).store,
      clusterRoles: follow(OWNED.clusterRoles, byReaderRole).store,
      clusterRoleBindings: follow(OWNED.clusterRoleBindings, byReaderRole).store,
    };
    this.mirror('namespaces', this.namespaces.store);
    this.mirror('paas', this.paas.store);
    this.mirror('paasNs', this.paasNs.store);
    this.mirror('paasConfigs', this.paasConfigs.store);
  }

  get isReady(): boolean {
    return this.informers.every(({ hasListed }) => hasListed);
  }

  async run(signal: AbortSignal): Promise<void> {
    setMaxListeners(0, signal);
    await Promise.all(this.informers.map((informer) => informer.run(signal)));
  }

  /** Each Paas, and each name of one that has left something behind. */
  tenants(): Set<string> {
    const { paas, namespaces, owned } = this;
    const names = [
      ...paas.store.values().map(({ name }) => name),
      ...namespaces.store.values().map(({ marks }) => marks.stamp && marks.paas),
      ...[...owned.clusterRoles.values(), ...owned.clusterRoleBindings.values()].flatMap(byReaderRole),
    ];
    return new Set(names.filter((name): name is string => Boolean(name)));
  }

  /** `handler` is told of each Paas that a change may concern. */
  subscribe(handler: (paas: string) => void): void {
    const { paas, namespaces, owned } = this;
    const tell = (name: string | undefined): void => {
      if (name) handler(name);
    };
    const tellManager = ({ namespace = '' }: Named): void => {
      tell(namespaces.store.get(namespace)?.marks.paas);
    };
    const tellCandidates = (namespace: string): void => {
      for (const name of prefixesOf(namespace)) if (paas.store.get(name)) handler(name);
    };
    paas.store.subscribe(({ item }) => handler(item.name));
    namespaces.store.subscribe(({ item }) => {
      tell(item.marks.stamp && item.marks.paas);
      tellCandidates(item.name);
    });
    this.paasNs.store.subscribe(({ item }) => {
      tellManager(item);
      tellCandidates(item.namespace);
    });
    this.paasConfigs.store.subscribe(() => {
      for (const { name } of paas.store.values()) handler(name);
    });
    for (const store of this.data) {
      store.subscribe(({ item }) => {
        if (namespaces.store.get(item.namespace ?? '')?.marks.release) tellManager(item);
      });
    }
    for (const store of Object.values(owned)) {
      store.subscribe(({ item }) => (item.namespace ? tellManager(item) : tell(paasOfReaderRole(item.name))));
    }
  }

  private mirror<Item extends Named & { facts: Named }>(kind: KindName, store: Store<Item>): void {
    const facts = this.inventory.storeOf(kind);
    store.subscribe(({ type, item }) => {
      if (type === 'deleted') facts.delete(item.facts);
      else facts.set(item.facts);
    });
  }
}
