import { isDnsSubdomain } from '../common/names.ts';
import type { Scope } from '../kube/resource.ts';
import { type Named, Store } from '../kube/store.ts';
import type { Claim, ClaimHistory } from '../policy/fsgroup/model.ts';
import type { Inventory } from './inventory.ts';
import type { ItemOf, KindName } from './kinds.ts';
import { StoredFacts } from './stored-facts.ts';

export interface Query extends Scope {
  kind: KindName;
}

export function keyOfQuery({ kind, namespace = '', name = '' }: Query): string {
  return `${kind}/${namespace}/${name}`;
}

const NOTHING = new Store<Named>();

/**
 * Facts for one request, as the API server has them now. What has not been read yet is answered from the cache and
 * noted as wanted, so one run of a policy finds all that it is likely to need, to be read side by side.
 */
export class LiveFacts extends StoredFacts {
  private readonly answers = new Map<string, Store<Named>>();
  private readonly wanted = new Map<string, Query>();

  /** The `trusted` kinds are never read. */
  constructor(
    private readonly cached: Inventory,
    private readonly trusted: readonly KindName[] = [],
  ) {
    super();
  }

  /** What was asked since the last call and is not confirmed yet. */
  takeWanted(): Query[] {
    const queries = [...this.wanted.values()];
    this.wanted.clear();
    return queries;
  }

  learn(query: Query, answer: Store<Named>): void {
    this.answers.set(keyOfQuery(query), answer);
  }

  historyOf(claim: Claim): ClaimHistory | undefined {
    return this.cached.historyOf(claim);
  }

  protected storeWith<Name extends KindName>(kind: Name, name?: string, namespace?: string): Store<ItemOf<Name>> {
    return (this.answerTo({ kind, name, namespace }) ?? this.cached.storeOf(kind)) as unknown as Store<ItemOf<Name>>;
  }

  private answerTo(query: Query): Store<Named> | undefined {
    const { kind, name, namespace } = query;
    // Only an audit lists all Pods.
    if (kind === 'pods' || this.trusted.includes(kind)) return undefined;
    if (isImpossible(name) || isImpossible(namespace)) return NOTHING;
    const answer = [query, { kind, namespace }, { kind }].map((it) => this.answers.get(keyOfQuery(it))).find(Boolean);
    if (!answer) this.wanted.set(keyOfQuery(query), query);
    return answer;
  }
}

/** No object can have such a name. Only a CSIDriver's may hold capitals. */
function isImpossible(name?: string): boolean {
  return name !== undefined && !isDnsSubdomain(name.toLowerCase());
}
