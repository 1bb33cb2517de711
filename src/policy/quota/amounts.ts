import { formatQuantity, parseQuantity } from './quantity.ts';

/** An amount for each resource. One that is absent counts as 0. */
export type Amounts = ReadonlyMap<string, bigint>;

/** As Kubernetes writes them: `{ 'limits.cpu': '1500m' }`. */
export type ResourceList = Readonly<Record<string, string>>;

export const NOTHING: Amounts = new Map();

export const sum = (amounts: readonly bigint[]): bigint => amounts.reduce((all, amount) => all + amount, 0n);
export const max = (a: bigint, b: bigint): bigint => (a > b ? a : b);
export const min = (a: bigint, b: bigint): bigint => (a < b ? a : b);

export function amountOf(amounts: Amounts, resource: string): bigint {
  return amounts.get(resource) ?? 0n;
}

export function amountsFor(resources: Iterable<string>, amount: (resource: string) => bigint): Amounts {
  return new Map([...resources].map((resource) => [resource, amount(resource)]));
}

/** The larger amount of each resource. */
export function largest(a: Amounts, b: Amounts): Amounts {
  return amountsFor([...a.keys(), ...b.keys()], (resource) => max(amountOf(a, resource), amountOf(b, resource)));
}

/** The resources of which `amounts` has more than `limit`. */
export function above(amounts: Amounts, limit: Amounts): string[] {
  return [...amounts].filter(([resource, amount]) => amount > amountOf(limit, resource)).map(([resource]) => resource);
}

/** Leaves out what is no quantity. */
export function fromResourceList(list: ResourceList = {}): Amounts {
  const amounts = new Map<string, bigint>();
  for (const [resource, text] of Object.entries(list)) {
    const amount = parseQuantity(text);
    if (amount !== undefined) amounts.set(resource, amount);
  }
  return amounts;
}

export function toResourceList(amounts: Amounts): Record<string, string> {
  const resources = [...amounts.keys()].sort();
  return Object.fromEntries(resources.map((name) => [name, formatQuantity(name, amountOf(amounts, name))]));
}

/** `limits.cpu=8,pods=2`, which CEL can take apart, and `kubectl create quota --hard` takes as it stands. */
export function formatAmounts(amounts: Amounts): string {
  return Object.entries(toResourceList(amounts))
    .map((pair) => pair.join('='))
    .join();
}

export function parseAmounts(text = ''): Amounts {
  const pairs = text.split(',').map((pair) => pair.split('='));
  return fromResourceList(Object.fromEntries(pairs.map(([resource = '', quantity = '']) => [resource, quantity])));
}
