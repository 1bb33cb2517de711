import { CORE_SCHEMA, dump, type DumpOptions, load, loadAll, types } from 'js-yaml';

/** Times stay text, as in JSON. */
const schema = CORE_SCHEMA.extend({ implicit: [types.merge] });

export const parse = (text: string) => load(text, { schema });

export const parseAll = (text: string) => loadAll(text, null, { schema }).filter((document) => document !== null);

export const stringify = (value: unknown, options?: DumpOptions) =>
  dump(value, { noRefs: true, lineWidth: -1, quotingType: '"', ...options });
