import { randomBytes } from 'node:crypto';
import type { Logger } from 'pino';
import { messageOf } from '../common/errors.ts';
import { isDnsLabel, isDnsSubdomain, validName } from '../common/names.ts';
import { remember } from '../common/remember.ts';
import { type Rate, TokenBucket } from '../common/token-bucket.ts';
import { type Client, hasStatus } from './client.ts';

export interface ObjectReference {
  apiVersion: string;
  kind: string;
  name: string;
  namespace?: string;
  uid?: string;
}

export interface Event {
  subject: ObjectReference;
  reason: string;
  /** Only paasgate's own words and validated names: anyone may be behind a review. */
  message: string;
}

const TENANT_RATE: Rate = { burst: 25, perSecond: 0.2 };
const TOTAL_RATE: Rate = { burst: 100, perSecond: 5 };
/** Repeats are counted, and written together this long after the last write. */
const REPEAT_MS = 2000;
/** The API's limit on a note. */
const MAX_MESSAGE_LENGTH = 1024;

interface Series extends Event {
  eventName: string;
  tenant: string;
  firstAt: string;
  count: number;
  written: number;
  isBusy: boolean;
}

/** Writes Warning Events in the background. Repeats are counted, and what exceeds the rate is dropped. */
export class EventRecorder {
  dropped = 0;
  private readonly series = new Map<string, Series>();
  private readonly tenants = new Map<string, TokenBucket>();
  private readonly total = new TokenBucket(TOTAL_RATE);

  constructor(
    private readonly client: Client,
    private readonly log: Logger,
  ) {}

  emit(tenant: string, event: Event): void {
    const { apiVersion, kind, name, namespace = '', uid } = event.subject;
    if (!isDnsSubdomain(name) || !isDnsLabel(namespace) || validName(apiVersion) !== apiVersion) return;
    const key = [kind, namespace, name, uid, event.message].join('/');
    const series = remember(this.series, key, () => ({
      ...event,
      eventName: `${name.slice(0, 200).replace(/[-.]+$/, '')}.${randomBytes(8).toString('hex')}`,
      tenant,
      firstAt: new Date().toISOString(),
      count: 0,
      written: 0,
      isBusy: false,
    }));
    series.count++;
    if (!series.isBusy) void this.flush(series);
  }

  private async flush(series: Series): Promise<void> {
    series.isBusy = false;
    const { count } = series;
    if (count === series.written) return;
    const tokens = remember(this.tenants, series.tenant, () => new TokenBucket(TENANT_RATE));
    if (tokens.isEmpty || this.total.isEmpty) {
      this.dropped++;
      return;
    }
    tokens.take();
    this.total.take();
    series.isBusy = true;
    try {
      await this.write(series, count);
      series.written = count;
      setTimeout(() => void this.flush(series), REPEAT_MS).unref();
    } catch (error) {
      series.isBusy = false;
      this.dropped++;
      this.log.warn({ namespace: series.subject.namespace, cause: messageOf(error) }, 'cannot write an Event');
    }
  }

  private async write({ subject, reason, message, eventName, firstAt, written }: Series, count: number): Promise<void> {
    const path = `/api/v1/namespaces/${subject.namespace ?? ''}/events`;
    const progress = { count, lastTimestamp: new Date().toISOString() };
    if (written > 0) {
      try {
        await this.client.call(`${path}/${eventName}`, { method: 'PATCH', body: progress });
        return;
      } catch (error) {
        // Events expire after an hour.
        if (!hasStatus(error, 404)) throw error;
      }
    }
    const body = {
      metadata: { name: eventName },
      involvedObject: subject,
      type: 'Warning',
      reason,
      message: message.slice(0, MAX_MESSAGE_LENGTH),
      source: { component: 'paasgate' },
      firstTimestamp: firstAt,
      ...progress,
    };
    await this.client.call(path, { method: 'POST', body });
  }
}
