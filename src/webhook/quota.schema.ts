import { MAX_LABEL_LENGTH } from '../common/names.ts';
import { compile, mapOf, object, string } from '../common/schema.ts';
import { CAPABILITY, QUOTA_OF } from '../policy/quota/markers.ts';

export interface QuotaWrite {
  metadata: { uid: string; resourceVersion: string; labels?: Record<string, string> };
  status: { used: Record<string, string> };
}

// Both go into the paths and selectors of API calls.
const name = { ...string, pattern: `^[-.a-z0-9]{1,${MAX_LABEL_LENGTH}}$` };

export const isQuotaWrite = compile<QuotaWrite>(
  object(
    {
      metadata: object(
        {
          uid: string,
          resourceVersion: { ...string, pattern: '^[0-9]{1,20}$' },
          labels: object({ [QUOTA_OF]: name, [CAPABILITY]: name }),
        },
        ['uid', 'resourceVersion'],
      ),
      status: object({ used: { ...mapOf(string), maxProperties: 1000 } }, ['used']),
    },
    ['metadata', 'status'],
  ),
);
