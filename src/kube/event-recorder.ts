import { createHash, randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { messageOf } from '../common/errors.ts';
import { isDnsLabel, isDnsSubdomain, validName } from '../common/names.ts';
import { TokenBuckets } from '../common/token-bucket.ts';
import { type Client, ignoreStatus } from './client.ts';

export interface ObjectReference {
  apiVersion: string;
  kind: string;
  name: string;
  namespace?: string;
  uid?: string;
}

export interface Event {
  subject: ObjectReference;
  /** Warning if not given. */
  type?: 'Normal' | 'Warning';
  reason: string;
  /** Only paasgate's own words and validated names: anyone may be behind a review. */
  message: string;
  /** It is written once, however often it is emitted and by however many replicas. */
  isOnce?: boolean;
}

const TENANT_RATE = { burst: 25, perSecond: 0.2 };
const TOTAL_RATE = { burst: 100, perSecond: 5 };
/** Repeats are counted, and written together this long after the last write. */
const REPEAT_MS = 2000;
/** The API server's limit on an Event's message. */
const MAX_MESSAGE_LENGTH = 1024;

interface Series extends Event {
  eventName: string;
  tenant: string;
  firstAt: string;
  count: number;
  written: number;
  isBusy: boolean;
}

/** Writes Events in the background. Repeats are counted, and what exceeds the rate is dropped. */
export class EventRecorder {
  dropped = 0;
  private readonly series = new LRUCache<string, Series>({ max: 1000 });
  private readonly tenants = new TokenBuckets(TENANT_RATE);
  private readonly total = new TokenBuckets(TOTAL_RATE);

  constructor(
    private readonly client: Client,
    private readonly log: Logger,
  ) {}

  emit(tenant: string, event: Event): void {
    const { apiVersion, kind, name, namespace = 'default', uid } = event.subject;
    if (!isDnsSubdomain(name) || !isDnsLabel(namespace) || validName(apiVersion) !== apiVersion) return;
    const key = [kind, namespace, name, uid, event.message].join('/');
    if (event.isOnce && this.series.get(key)?.written) return;
    const suffix = event.isOnce ? createHash('sha256').update(key).digest() : randomBytes(8);
    const series = this.series.get(key) ?? {
      ...event,
      eventName: `${name.slice(0, 200).replace(/[-.]+$/, '')}.${suffix.toString('hex', 0, 8)}`,
      tenant,
      firstAt: new Date().toISOString(),
      count: 0,
      written: 0,
      isBusy: false,
    };
    this.series.set(key, series);
    series.count = event.isOnce ? 1 : series.count + 1;
    if (!series.isBusy) void this.flush(series);
  }

  private async flush(series: Series): Promise<void> {
    series.isBusy = false;
    const { count } = series;
    if (count === series.written) return;
    if (!this.tenants.take(series.tenant) || !this.total.take()) {
      this.dropped++;
      return;
    }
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

  private async write(series: Series, count: number): Promise<void> {
    const { subject, type = 'Warning', reason, message, eventName, firstAt, written } = series;
    const path = `/api/v1/namespaces/${subject.namespace ?? 'default'}/events`;
    const progress = { count, lastTimestamp: new Date().toISOString() };
    // Events expire after an hour, and are then made anew.
    if (written > 0 && (await this.client.find(`${path}/${eventName}`, { method: 'PATCH', body: progress }))) return;
    const body = {
      metadata: { name: eventName },
      involvedObject: subject,
      type,
      reason,
      message: message.slice(0, MAX_MESSAGE_LENGTH),
      source: { component: 'paasgate' },
      firstTimestamp: firstAt,
      ...progress,
    };
    await this.client.call(path, { method: 'POST', body }).catch(ignoreStatus(409));
  }
}
