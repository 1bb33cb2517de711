// A quota on CPU or memory refuses every Pod that does not name that amount, unless a LimitRange fills it in.
import { sizeOf } from '../quantity.ts';
import type { ResourceList } from '../quota/amounts.ts';
import type { Limit, NamespaceSettings } from './settings.ts';

const DEFAULTS = [
  { resource: 'cpu', unit: 'm', request: 100, limit: 500 },
  { resource: 'memory', unit: 'Mi', request: 128, limit: 512 },
];
/** Under a small quota the defaults shrink, so that this many containers fit. */
const CONTAINERS_THAT_FIT = 4;

/** The limits of the settings, with a default added for each amount that the quota demands and they leave open. */
export function limitsUnder(total: ResourceList, { limitRange }: NamespaceSettings): Limit[] {
  const given = limitRange.limits.find(({ type }) => type === 'Container');
  const container: Limit = { type: 'Container', ...given };
  for (const defaults of DEFAULTS) {
    const { resource } = defaults;
    const { limit, request } = missingDefaults(defaults, total, container);
    if (limit) container.default = { ...container.default, [resource]: limit };
    if (request) container.defaultRequest = { ...container.defaultRequest, [resource]: request };
  }
  const others = limitRange.limits.filter((limit) => limit !== given);
  return Object.keys(container).length > 1 ? [container, ...others] : others;
}

function missingDefaults(
  { resource, unit, ...usual }: (typeof DEFAULTS)[number],
  total: ResourceList,
  given: Limit,
): { limit?: string | number; request?: string } {
  const [limitTotal, requestTotal] = [total[`limits.${resource}`], total[`requests.${resource}`] ?? total[resource]];
  const amountIn = (field: Exclude<keyof Limit, 'type'>): string | number | undefined => given[field]?.[resource];
  // The API server derives a default limit from `max`, and a default request from that limit or from `min`.
  if ((limitTotal ?? requestTotal) === undefined || (amountIn('default') ?? amountIn('max'))) return {};
  const fitting = (most: number, quota: string | undefined): number => {
    const share = quota === undefined ? most : sizeOf(quota) / sizeOf(`1${unit}`) / CONTAINERS_THAT_FIT;
    return Math.max(1, Math.min(most, Math.round(share)));
  };
  const limit = fitting(usual.limit, limitTotal);
  const request = fitting(Math.min(usual.request, limit), requestTotal);
  const floor = amountIn('defaultRequest') ?? amountIn('min');
  return {
    ...(limitTotal !== undefined && {
      limit: sizeOf(floor) > sizeOf(`${limit}${unit}`) ? floor : `${limit}${unit}`,
    }),
    ...(!amountIn('defaultRequest') && { request: floor === undefined ? `${request}${unit}` : String(floor) }),
  };
}
