import { UnavailableError } from '../common/errors.ts';
import { validate } from '../common/validate.ts';
import type { Lender } from '../controllers/quota/lender.ts';
import { formatAmounts, fromResourceList } from '../policy/quota/amounts.ts';
import { describeShortage } from '../policy/quota/loans.ts';
import { describePool, poolIn, SLICE } from '../policy/quota/markers.ts';
import { allowed, type Decision, overQuota, patched, pointerTo } from './decision.ts';
import type { Handler } from './handler.ts';
import { isQuotaWrite } from './quota.schema.ts';
import type { AdmissionRequest } from './review.schema.ts';

const SLICE_PATH = pointerTo('/metadata/annotations', SLICE);

/** Is called when the API server's quota plugin is about to pass a slice, and widens the slice in that same write. */
export class QuotaHandler implements Handler {
  readonly route = '/mutate';
  readonly group = '';
  readonly resources = ['resourcequotas'];

  constructor(private readonly lender: Lender) {}

  async review({ object, namespace, dryRun }: AdmissionRequest, deadline: number): Promise<Decision> {
    const { metadata, status } = validate(isQuotaWrite, object, ['request', 'object']);
    const pool = poolIn(metadata.labels);
    if (!pool || !namespace || dryRun) return allowed('ignored');
    if (deadline <= performance.now()) throw new UnavailableError('too many reviews are waiting');
    const write = { uid: metadata.uid, revision: BigInt(metadata.resourceVersion) };
    const verdict = await this.lender.borrow({ pool, namespace, ...write, wanted: fromResourceList(status.used) });
    if (verdict === 'outdated') return allowed('ignored');
    if ('shortage' in verdict) return overQuota(describeShortage(describePool(pool), verdict.shortage));
    return patched('lent', [{ op: 'add', path: SLICE_PATH, value: formatAmounts(verdict.slice) }]);
  }

  /** The slice stays as it is, so the admission policy refuses the write. */
  fallback(): Decision {
    return allowed('unchecked');
  }
}
