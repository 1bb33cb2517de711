import { arrayOf, boolean, compile, integer, object, string } from '../common/schema.ts';
import { MAX_GROUP } from '../fsgroup/markers.ts';
import type { FsGroupSettings } from '../fsgroup/settings.ts';
import type { PaasSettings } from '../paas/policy.ts';

export interface SettingsFile {
  paas?: { mode?: PaasSettings['mode']; exempt?: Partial<PaasSettings['exempt']> };
  fsGroup?: Partial<FsGroupSettings>;
}

const only = (properties: Record<string, object>): object => ({ ...object(properties), additionalProperties: false });
const mode = { enum: ['enforce', 'warn', 'off'] };
const names = arrayOf(string);

export const isSettingsFile = compile<SettingsFile>(
  only({
    paas: only({ mode, exempt: only({ users: names, groups: names }) }),
    fsGroup: only({
      mode,
      default: { ...integer, minimum: 0, maximum: MAX_GROUP },
      addChangePolicy: boolean,
      skipDrivers: names,
      mountGroupDrivers: names,
    }),
  }),
);
