import pMap from 'p-map';
import { msUntil, pause } from '../common/timing.ts';
import type { ImageUser } from '../policy/fsgroup/images.ts';
import type { ImageUsers } from './image-users.ts';

const PARALLEL_LOOKUPS = 8;
/** A tenant can put any number of images in a Pod. */
const MAX_LOOKUPS_PER_REVIEW = 16;
const NOT_YET: ImageUser = { user: 'unknown', why: 'its look-up did not end in time' };

/**
 * The users of images, for one review or one report. A policy cannot wait, so it runs with what is known. What it asks
 * beyond that is noted as wanted, and once that is looked up it runs again.
 */
export class ImageAnswers {
  private readonly answers = new Map<string, ImageUser>();
  private readonly wanted = new Set<string>();

  constructor(
    private readonly users: ImageUsers,
    /** For a review: when it must be answered, on the clock of `performance.now()`. */
    private readonly deadline?: number,
  ) {}

  readonly imageUser = (image: string): ImageUser => {
    const known = this.answers.get(image) ?? this.users.cached(image);
    if (known) return known;
    const isAllowed = this.deadline === undefined || this.answers.size + this.wanted.size < MAX_LOOKUPS_PER_REVIEW;
    if (isAllowed) this.wanted.add(image);
    return NOT_YET;
  };

  get isWanting(): boolean {
    return this.wanted.size > 0;
  }

  /** Whether a look-up outlasted the wait for it. */
  get isLate(): boolean {
    return [...this.answers.values()].includes(NOT_YET);
  }

  /** Calls `run` until all that it asks has been looked up. */
  async settle<Result>(run: () => Result | Promise<Result>): Promise<Result> {
    for (;;) {
      if (this.isWanting) await this.lookUpWanted();
      const result = await run();
      if (this.wanted.size === 0) return result;
    }
  }

  /** No image is looked up twice. A review waits for half of its remaining time at most. */
  private async lookUpWanted(): Promise<void> {
    const images = [...this.wanted];
    this.wanted.clear();
    for (const image of images) this.answers.set(image, NOT_YET);
    const lookUp = async (image: string): Promise<unknown> => this.answers.set(image, await this.users.lookUp(image));
    const all = pMap(images, lookUp, { concurrency: PARALLEL_LOOKUPS });
    const done = new AbortController();
    await (this.deadline === undefined ? all : Promise.race([all, pause(msUntil(this.deadline) / 2, done.signal)]));
    done.abort();
  }
}
