import { DEFAULT_FS_GROUP_SETTINGS, type FsGroupSettings } from './fsgroup/settings.ts';
import type { PaasSettings } from './tenancy/policy.ts';

export interface Settings {
  paas: PaasSettings;
  fsGroup: FsGroupSettings;
}

export interface SettingsFile {
  paas?: { mode?: PaasSettings['mode']; exempt?: Partial<PaasSettings['exempt']> };
  fsGroup?: Partial<FsGroupSettings>;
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
