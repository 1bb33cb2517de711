import { type Logger, type LoggerOptions, pino } from 'pino';
import { remember } from '../../common/remember.ts';
import { type Rate, TokenBucket } from '../../common/token-bucket.ts';
import type { Metrics } from '../../webhook/metrics.ts';

/** Each message has its own rates, so a flood hides neither other messages nor other namespaces. */
const NAMESPACE_RATE: Rate = { burst: 100, perSecond: 2 };
const MESSAGE_RATE: Rate = { burst: 1000, perSecond: 50 };

/** JSON lines on standard error. At level debug none is dropped. */
export function logger(level: string, metrics: Metrics): Logger {
  const dropped = metrics.counter('log_lines_dropped_total', 'Log lines that were over the rate.');
  const buckets = new Map<string, TokenBucket>();
  const takes = (key: string, rate: Rate): boolean => {
    const bucket = remember(buckets, key, () => new TokenBucket(rate));
    if (bucket.isEmpty) return false;
    bucket.take();
    return true;
  };
  const hooks: LoggerOptions['hooks'] = {
    logMethod(line, write) {
      const [{ namespace = '' }, message] = line as unknown as [{ namespace?: string }, string];
      if (takes(`${message}/${namespace}`, NAMESPACE_RATE) && takes(message, MESSAGE_RATE)) write.apply(this, line);
      else dropped.inc();
    },
  };
  const format = {
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
  };
  return pino({ level, ...format, ...(level !== 'debug' && { hooks }) }, pino.destination(2));
}
