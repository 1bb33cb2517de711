import { amountOf, type Amounts } from './amounts.ts';
import { formatQuantity } from './quantity.ts';

const MOST_SHOWN = 3;

export interface Usage {
  capability: string | undefined;
  total: Amounts;
  used: Amounts;
}

/** `limits.cpu: 12/40, pods: 3/10`, for a column. Of many resources it shows the fullest. */
export function summarize(pools: readonly Usage[]): string {
  const all = pools.flatMap(({ capability, total, used }) =>
    [...total].map(([resource, limit]) => {
      const amount = amountOf(used, resource);
      const name = capability === undefined ? resource : `${capability} ${resource}`;
      // A total of 0 forbids a resource, which is not news.
      const fullness = amount === 0n ? 0 : Number(amount) / Number(limit);
      return { text: `${name}: ${formatQuantity(resource, amount)}/${formatQuantity(resource, limit)}`, fullness };
    }),
  );
  const fullest = all.toSorted((a, b) => b.fullness - a.fullness).slice(0, MOST_SHOWN);
  const shown = all.filter((figure) => fullest.includes(figure)).map(({ text }) => text);
  return [...shown, ...(all.length > MOST_SHOWN ? [`${all.length - MOST_SHOWN} more`] : [])].join(', ');
}
