const QUANTITY = /^\+?([\d.]+(?:[eE][-+]?\d+)?)(?:([KMGTPE])i|([numkMGTPE]))?$/;

/** The value of a Kubernetes quantity such as `10Gi`, or 0 if it is none. */
export function bytesOf(quantity: string | number = ''): number {
  const [, amount, binary, decimal = ' '] = QUANTITY.exec(String(quantity)) ?? [];
  const scale = binary ? 1024 ** ' KMGTPE'.indexOf(binary) : 1000 ** ('num kMGTPE'.indexOf(decimal) - 3);
  return Number(amount) * scale || 0;
}
