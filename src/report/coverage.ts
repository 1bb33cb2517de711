import { listOf } from '../common/text.ts';
import type { Inventory } from '../cache/inventory.ts';
import type { KindName } from '../cache/kinds.ts';
import { prefixesOf } from '../policy/tenancy/naming.ts';

/** What a report knows, and how much of the cluster that covers. */
export interface Facts {
  inventory: Inventory;
  coverage: Coverage;
}

/** The parts of a cluster that have been read. Outside them, "not found" does not mean "does not exist". */
export class Coverage {
  private readonly whole = new Set<string>();
  private readonly parts = new Map<string, Set<string>>();
  private readonly refused = new Map<string, string>();

  /** A `part` is a namespace, or for a kind that has none, a name. */
  sees(kind: KindName, part?: string): boolean {
    return this.whole.has(kind) || (part !== undefined && this.parts.get(kind)?.has(part) === true);
  }

  saw(kind: string, part?: string): void {
    if (part === undefined) this.whole.add(kind);
    else this.parts.set(kind, (this.parts.get(kind) ?? new Set<string>()).add(part));
  }

  wasRefused(kind: string, plural: string): void {
    this.refused.set(kind, plural);
  }

  /** One sentence for each resource that could not be read in full. */
  get gaps(): string[] {
    return [...this.refused].map(([kind, plural]) => {
      const parts = listOf([...(this.parts.get(kind) ?? [])], 10);
      return `You may not list all ${plural}; ${parts ? `looked only at ${parts}` : 'none were read'}.`;
    });
  }
}

/** Whether every object that could claim the namespace has been read. */
export function seesAllClaimsOn(namespace: string, coverage: Coverage): boolean {
  return coverage.sees('paasNs') && prefixesOf(namespace).every((paas) => coverage.sees('paas', paas));
}
