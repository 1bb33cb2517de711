import type { Logger } from 'pino';
import { messageOf } from '../../common/errors.ts';
import type { Metrics } from '../../common/metrics.ts';
import type { RegistrySettings } from '../../policy/fsgroup/settings.ts';
import { ImageUsers } from '../../registry/image-users.ts';

/** Image look-ups that are counted and logged. */
export function openImageUsers(settings: RegistrySettings, metrics: Metrics, log: Logger): Promise<ImageUsers> {
  const lookups = metrics.counter('image_lookups_total', 'Look-ups that went to a registry.', 'user');
  for (const user of ['root', 'non-root', 'unknown']) lookups.inc({ user }, 0);
  return ImageUsers.open(settings, {
    onLookup: (image, result, cause) => {
      lookups.inc({ user: result.user });
      if (result.user !== 'unknown') log.debug({ image, user: result.user }, 'looked up an image');
      else log.warn({ image, why: result.why, cause: cause && messageOf(cause) }, 'cannot look up an image');
    },
  });
}
