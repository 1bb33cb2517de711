import { DEFAULT_FS_GROUP_SETTINGS, type FsGroupSettings } from '../fsgroup/settings.ts';
import type { PaasSettings } from '../paas/policy.ts';
import type { SettingsFile } from './settings.schema.ts';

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
  // Loading the YAML library would be a good part of a short command's time.
  const { readSettingsFile } = await import('./settings-file.ts');
  return withDefaults(await readSettingsFile(file));
}
