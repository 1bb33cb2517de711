import type { Logger } from 'pino';
import type { Decision } from '../admission/decision.ts';
import type { AdmissionRequest } from '../admission/review.schema.ts';
import type { Api } from '../cluster/api.ts';
import type { EventWriter } from '../cluster/events.ts';
import type { Cache } from '../facts/cache.ts';
import type { LiveReader } from '../facts/live-reader.ts';

/** What a webhook uses of the cluster. */
export interface Services {
  api: Api;
  cache: Cache;
  live: LiveReader;
  events: EventWriter;
  log: Logger;
}

export function emitNotices({ notices }: Decision, request: AdmissionRequest, { cache, events }: Services): void {
  if (request.dryRun) return;
  for (const notice of notices) events.emit(cache.tenantOf(request.namespace ?? ''), notice);
}
