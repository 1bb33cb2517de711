// Kubernetes quantities, such as `1500m`, `1.5Gi` or `2e3`.

const QUANTITY = /^\+?(?=\.?\d)(\d{0,40})(?:\.(\d{0,40}))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([-+]?\d{1,2}))?$/;
const BINARY = ' KMGTPE';
const DECIMAL = 'num kMGTPE';

/** Rounded up, as the API server stores it. Undefined for other text, and below 0. */
export function thousandthsOf(text: string): bigint | undefined {
  const match = QUANTITY.exec(text);
  if (!match) return undefined;
  const [, whole = '', fraction = '', binary = ' ', decimal = ' ', exponent = '0'] = match;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY.indexOf(binary));
  // DECIMAL starts two steps below a thousandth.
  const power = 3 * (DECIMAL.indexOf(decimal) - 2) + Number(exponent) - fraction.length;
  const scale = 10n ** BigInt(Math.abs(power));
  return power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
}

/** In cores, bytes or objects. 0 for what is no quantity. */
export function sizeOf(quantity: string | number = ''): number {
  return Number(thousandthsOf(String(quantity)) ?? 0n) / 1000;
}
