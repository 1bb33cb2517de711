import { SMALL_BODY_BYTES } from './intake.ts';

/** About a thousand ordinary reviews. Parsed, a body takes up to 21 times its size. */
const SHARED_BYTES = 3 * 2 ** 20;
/** The rest is for namespaces that have nothing waiting, so that a flood in one does not shut out the others. */
const MAX_BYTES = 5 * 2 ** 20;

/** Bounds the memory of reviews that wait for the API server. */
export class Backlog {
  private bytes = 0;
  private readonly byNamespace = new Map<string, number>();

  hasRoomFor(namespace: string): boolean {
    return this.bytes < SHARED_BYTES || (this.bytes < MAX_BYTES && !this.byNamespace.has(namespace));
  }

  async hold<Result>(namespace: string, bodyBytes: number, waiting: Promise<Result>): Promise<Result> {
    // The intake bounds large bodies.
    const bytes = Math.min(bodyBytes, SMALL_BODY_BYTES);
    this.add(namespace, bytes);
    try {
      return await waiting;
    } finally {
      this.add(namespace, -bytes);
    }
  }

  private add(namespace: string, bytes: number): void {
    this.bytes += bytes;
    const held = (this.byNamespace.get(namespace) ?? 0) + bytes;
    if (held > 0) this.byNamespace.set(namespace, held);
    else this.byNamespace.delete(namespace);
  }
}
