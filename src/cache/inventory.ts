import type { Named, Store } from '../kube/store.ts';
import type { Claim, ClaimHistory } from '../policy/fsgroup/model.ts';
import { Hierarchy } from '../policy/tenancy/hierarchy.ts';
import { ClaimHistories } from './claim-history.ts';
import { type ItemOf, type KindName, KINDS, newStore } from './kinds.ts';
import { StoredFacts } from './stored-facts.ts';

/** Facts held in memory, whether they came from a watch, a list or a file. */
export class Inventory extends StoredFacts {
  readonly stores = Object.fromEntries(
    Object.keys(KINDS).map((kind) => [kind, newStore(kind as KindName)]),
  ) as unknown as { [Name in KindName]: Store<ItemOf<Name>> };
  /** Follows the stores. */
  readonly hierarchy = new Hierarchy(this);
  /** Empty unless watches feed it. */
  readonly histories = new ClaimHistories(this);

  constructor() {
    super();
    const { hierarchy, stores } = this;
    stores.namespaces.subscribe(({ item }) => hierarchy.forget(item.name));
    stores.paasNs.subscribe(({ item }) => hierarchy.forget(item.namespace));
    for (const store of [stores.paas, stores.paasConfigs]) {
      store.subscribe(() => hierarchy.forgetAll());
    }
  }

  /** For code that treats all kinds alike. It must store only what that kind's `read` returns. */
  storeOf(kind: KindName): Store<Named> {
    return this.stores[kind] as unknown as Store<Named>;
  }

  historyOf(claim: Claim): ClaimHistory | undefined {
    return this.histories.of(claim);
  }

  protected storeWith<Name extends KindName>(kind: Name): Store<ItemOf<Name>> {
    return this.stores[kind];
  }
}
