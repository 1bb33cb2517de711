import { thousandthsOf } from '../quantity.ts';

// An amount is a whole number of thousandths. The API server rounds each quantity of a quota up to that.

export const ONE = 1000n;
const LARGEST = (2n ** 63n - 1n) * ONE;

/** The amount that `1500m`, `1.5Gi` or `2e3` stands for. Undefined for other text, and below 0 or above 2^63 - 1. */
export function parseQuantity(text: string): bigint | undefined {
  const amount = thousandthsOf(text);
  return amount !== undefined && amount <= LARGEST ? amount : undefined;
}

function isInBytes(resource: string): boolean {
  return /(^|[./])(memory|storage|ephemeral-storage|hugepages-\w+)$/.test(resource);
}

/** The smallest amount of a resource that is worth handing out. */
export function unitOf(resource: string): bigint {
  if (isInBytes(resource)) return 2n ** 20n * ONE;
  return /^(requests\.|limits\.)?cpu$/.test(resource) ? 1n : ONE;
}

/** Exact, and with the suffix that makes it shortest if the resource is counted in bytes. */
export function formatQuantity(resource: string, amount: bigint): string {
  if (amount % ONE !== 0n) return `${amount}m`;
  const whole = amount / ONE;
  if (!isInBytes(resource)) return String(whole);
  const binary = withSuffix(whole, 1024n, ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei']);
  const decimal = withSuffix(whole, 1000n, ['k', 'M', 'G', 'T', 'P', 'E']);
  return decimal.length < binary.length ? decimal : binary;
}

function withSuffix(whole: bigint, base: bigint, suffixes: readonly string[], suffix = ''): string {
  const [next, ...larger] = suffixes;
  if (next === undefined || whole === 0n || whole % base !== 0n) return `${whole}${suffix}`;
  return withSuffix(whole / base, base, larger, next);
}
