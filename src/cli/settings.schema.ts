import { arrayOf, boolean, compile, integer, mapOf, object, string } from '../common/schema.ts';
import { MAX_GROUP } from '../policy/fsgroup/markers.ts';
import type { SettingsFile } from '../policy/settings.ts';

const only = (properties: Record<string, object>): object => ({ ...object(properties), additionalProperties: false });
const mode = { enum: ['enforce', 'warn', 'off'] };
const names = arrayOf(string);
const HOST = '[a-z0-9.-]+(:[0-9]+)?';

export const isSettingsFile = compile<SettingsFile>(
  only({
    paas: only({ mode, exempt: only({ users: names, groups: names }) }),
    fsGroup: only({
      mode,
      default: { ...integer, minimum: 0, maximum: MAX_GROUP },
      addChangePolicy: boolean,
      skipDrivers: names,
      mountGroupDrivers: names,
      nonRootImages: names,
      registries: arrayOf({ ...string, pattern: `^${HOST}$` }),
      mirrors: mapOf({ ...string, pattern: `^${HOST}(/[a-z0-9._-]+)*$` }),
      dockerConfigFile: string,
    }),
  }),
);
