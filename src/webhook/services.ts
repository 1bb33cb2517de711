import type { Logger } from 'pino';
import type { AdmissionRequest } from './review.schema.ts';
import type { Client } from '../kube/client.ts';
import type { Event, EventRecorder } from '../kube/event-recorder.ts';
import type { Reservations } from '../kube/reservations.ts';
import type { Cache } from '../cache/cache.ts';
import type { LiveReader } from '../cache/live-reader.ts';

/** What a webhook uses of the cluster. */
export interface Services {
  client: Client;
  cache: Cache;
  live: LiveReader;
  events: EventRecorder;
  reservations: Reservations;
  log: Logger;
}

export function emitEvents(list: readonly Event[], request: AdmissionRequest, { cache, events }: Services): void {
  if (request.dryRun) return;
  for (const event of list) events.emit(cache.tenantOf(request.namespace ?? ''), event);
}
