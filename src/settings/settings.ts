import { parseAllDocuments } from 'yaml';
import { InputError, messageOf } from '../common/errors.ts';
import { readText } from '../common/read-text.ts';
import { validate } from '../common/validate.ts';
import { DEFAULT_FS_GROUP_SETTINGS, type FsGroupSettings } from '../fsgroup/settings.ts';
import type { PaasSettings } from '../paas/policy.ts';
import { isSettingsFile, type SettingsFile } from './settings.schema.ts';

export interface Settings {
  paas: PaasSettings;
  fsGroup: FsGroupSettings;
}

export function withDefaults({ paas = {}, fsGroup = {} }: SettingsFile = {}): Settings {
  return {
    paas: {
      mode: paas.mode ?? 'enforce',
      exempt: filledIn<PaasSettings['exempt']>({ users: [], groups: [] }, paas.exempt),
    },
    fsGroup: filledIn(DEFAULT_FS_GROUP_SETTINGS, fsGroup),
  };
}

function filledIn<Section extends object>(defaults: Section, given: Partial<Section> = {}): Section {
  return { ...defaults, ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)) };
}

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
