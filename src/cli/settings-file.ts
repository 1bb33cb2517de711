import { CORE_SCHEMA, loadAll, YAMLException } from 'js-yaml';
import { InputError, messageOf } from '../common/errors.ts';
import { readText } from '../common/read-text.ts';
import { isMap } from '../common/untyped.ts';
import { validate } from '../common/validate.ts';
import { yamlFault } from '../common/yaml-fault.ts';
import { type Settings, withDefaults } from '../policy/settings.ts';
import { isSettingsFile } from './settings.schema.ts';

export async function readSettings(file: string | undefined): Promise<Settings> {
  if (file === undefined) return withDefaults();
  const text = await readText(file, 1);
  try {
    // YAML 1.2, in which `mode: off` is a string.
    const documents = loadAll(text, null, { schema: CORE_SCHEMA }).filter((document) => document !== null);
    if (documents.length > 1) throw new Error(`it holds ${documents.length} YAML documents; merge them into one`);
    return withDefaults(validate(isSettingsFile, unsetNulls(documents[0] ?? {})));
  } catch (error) {
    const fault = error instanceof YAMLException && yamlFault(error, text);
    const cause = fault ? `${fault.reason} at line ${fault.line}` : messageOf(error);
    throw new InputError(`settings file ${file}: ${cause}`);
  }
}

/** A key with nothing under it, as when its lines are commented out, is not set. It must still be a known key. */
function unsetNulls(document: unknown): unknown {
  // A set visits each map once, however many aliases point at it.
  const maps = new Set([document].filter(isMap));
  for (const map of maps) {
    for (const [key, value] of Object.entries(map)) {
      if (value === null) map[key] = undefined;
      else if (isMap(value)) maps.add(value);
    }
  }
  return document;
}
