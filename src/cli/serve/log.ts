import { type Logger, type LoggerOptions, pino } from 'pino';
import type { Metrics } from '../../common/metrics.ts';
import { TokenBuckets } from '../../common/token-bucket.ts';

/** Each message has its own rates, so a flood hides neither other messages nor other namespaces. */
const NAMESPACE_RATE = { burst: 100, perSecond: 2 };
const MESSAGE_RATE = { burst: 1000, perSecond: 50 };

/** JSON lines on standard error. At level debug none is dropped. */
export function logger(level: string, metrics: Metrics): Logger {
  const dropped = metrics.counter('log_lines_dropped_total', 'Log lines that were over the rate.');
  const [byNamespace, byMessage] = [new TokenBuckets(NAMESPACE_RATE), new TokenBuckets(MESSAGE_RATE)];
  const hooks: LoggerOptions['hooks'] = {
    logMethod(line, write) {
      const [{ namespace = '' }, message] = line as unknown as [{ namespace?: string }, string];
      if (byNamespace.take(`${message}/${namespace}`) && byMessage.take(message)) write.apply(this, line);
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
