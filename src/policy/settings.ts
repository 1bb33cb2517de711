import { DEFAULT_FS_GROUP_SETTINGS, type FsGroupSettings } from './fsgroup/settings.ts';
import type { Mode } from './mode.ts';
import { type NamespaceSettings, withNamespaceDefaults } from './provisioning/settings.ts';
import type { PaasSettings } from './tenancy/policy.ts';

export interface Settings {
  paas: PaasSettings;
  fsGroup: FsGroupSettings;
  namespaces: NamespaceSettings;
}

export interface SettingsFile {
  paas?: { mode?: PaasSettings['mode']; exempt?: Partial<PaasSettings['exempt']>; maxNamespaces?: number };
  fsGroup?: Partial<FsGroupSettings>;
  namespaces?: Partial<NamespaceSettings>;
}

export function withDefaults({ paas = {}, fsGroup = {}, namespaces }: SettingsFile = {}): Settings {
  return {
    paas: {
      mode: paas.mode ?? 'enforce',
      exempt: filledIn<PaasSettings['exempt']>({ users: [], groups: [] }, paas.exempt),
      ...(paas.maxNamespaces !== undefined && { maxNamespaces: paas.maxNamespaces }),
    },
    fsGroup: filledIn(DEFAULT_FS_GROUP_SETTINGS, fsGroup),
    namespaces: withNamespaceDefaults(namespaces),
  };
}

/** The same settings, with nothing enforced. A job that is off stays off. */
export function warnOnly(settings: Settings): Settings {
  const eased = <Job extends { mode: Mode }>(job: Job): Job => (job.mode === 'off' ? job : { ...job, mode: 'warn' });
  return { ...settings, paas: eased(settings.paas), fsGroup: eased(settings.fsGroup) };
}

function filledIn<Section extends object>(defaults: Section, given: Partial<Section> = {}): Section {
  return { ...defaults, ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)) };
}
