import { parseAllDocuments } from 'yaml';
import { InputError, messageOf } from '../common/errors.ts';
import { readText } from '../common/read-text.ts';
import { validate } from '../common/validate.ts';
import { type Settings, withDefaults } from '../policy/settings.ts';
import { isSettingsFile } from './settings.schema.ts';

export async function readSettings(file: string | undefined): Promise<Settings> {
  if (file === undefined) return withDefaults();
  const text = await readText(file, 1);
  try {
    const documents = parseAllDocuments(text).flatMap((document) => {
      if (document.errors[0]) throw document.errors[0];
      return [unsetNulls(document.toJS())].filter((value) => value !== undefined);
    });
    if (documents.length > 1) throw new Error(`it holds ${documents.length} YAML documents; merge them into one`);
    return withDefaults(validate(isSettingsFile, documents[0] ?? {}));
  } catch (error) {
    throw new InputError(`settings file ${file}: ${messageOf(error).replace(/:?\n.*/s, '')}`);
  }
}

/** A key with nothing under it, as when its lines are commented out, is not set. It must still be a known key. */
function unsetNulls(value: unknown): unknown {
  if (value === null) return undefined;
  if (typeof value !== 'object' || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, unsetNulls(inner)]));
}
