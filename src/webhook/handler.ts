import type { Decision } from './decision.ts';
import type { AdmissionRequest } from './review.schema.ts';

/** Reviews the requests for some resources. To add one, pass it to `startServer` and register its route. */
export interface Handler {
  route: '/validate' | '/mutate';
  group: string;
  resources: readonly string[];
  /**
   * An answer from the cache comes without a promise. `deadline` is on the clock of `performance.now()`, and has
   * passed already if the review may not wait. A ShapeError becomes a 400, and any other error the fallback.
   */
  review(request: AdmissionRequest, deadline: number): Decision | Promise<Decision>;
  /** The answer when `review` fails or runs out of time. It must not fail itself. */
  fallback(request: AdmissionRequest, cause: string): Decision;
}
