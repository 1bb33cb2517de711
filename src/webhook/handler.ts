import type { Decision } from './decision.ts';
import type { AdmissionRequest } from './review.schema.ts';

/** What the server needs of a policy. */
export interface Handler {
  route: '/validate' | '/mutate';
  group: string;
  resources: readonly string[];
  /** `deadline` is on the clock of `performance.now()`. An answer from the cache comes without a promise. */
  review(request: AdmissionRequest, deadline: number): Decision | Promise<Decision>;
  /** The answer when `review` fails or runs out of time. It must not fail itself. */
  fallback(request: AdmissionRequest, cause: string): Decision;
}
