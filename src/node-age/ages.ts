import { InputError } from '../common/errors.ts';
import { isDnsSubdomain } from '../common/names.ts';
import { quote } from '../common/text.ts';
import { formatTime } from './time.ts';

/** Creation times by Node name. */
export type Ages = Map<string, number>;

/** The ConfigMap that the Job mounts. */
export const CONFIG_MAP = { name: 'paasgate-node-age', namespace: 'paasgate-node-age', key: 'ages.yaml' };

/** Names that some YAML reader would take for a number, a date, a boolean or null. */
const NEEDS_QUOTES = /^(\d|(y|n|yes|no|on|off|true|false|null)$)/;

export function checkNodeName(name: string): void {
  if (isDnsSubdomain(name)) return;
  throw new InputError(`${quote(name)} is not a Node name, which has only lower-case letters, digits, "-" and "."`);
}

/** Every name of every source, with its oldest time. */
export function oldestOf(...sources: (Ages | undefined)[]): Ages {
  const oldest: Ages = new Map();
  for (const [name, time] of sources.flatMap((ages) => [...(ages ?? [])])) {
    oldest.set(name, Math.min(time, oldest.get(name) ?? time));
  }
  return oldest;
}

export function formatAges(ages: Ages, indent = ''): string {
  return [...ages]
    .map(([name, time]) => `${indent}${NEEDS_QUOTES.test(name) ? `"${name}"` : name}: "${formatTime(time)}"\n`)
    .join('');
}

function formatJson(ages: Ages): string {
  return `${JSON.stringify(Object.fromEntries([...ages].map(([name, time]) => [name, formatTime(time)])), null, 2)}\n`;
}

function formatConfigMap(ages: Ages): string {
  return `apiVersion: v1
kind: ConfigMap
metadata:
  name: ${CONFIG_MAP.name}
  namespace: ${CONFIG_MAP.namespace}
data:
  ${CONFIG_MAP.key}: |
${formatAges(ages, '    ')}`;
}

export const FORMATS = { yaml: formatAges, json: formatJson, configmap: formatConfigMap };
export type Format = keyof typeof FORMATS;
