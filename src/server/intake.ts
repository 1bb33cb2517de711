import type { FastifyReply, FastifyRequest } from 'fastify';
import { BODY_LIMIT_MIB } from './body.ts';
import { Refusal } from './refusal.ts';

const MIB = 2 ** 20;
/** Nearly every review is smaller, and is read at once. */
export const SMALL_BODY_BYTES = 64 * 1024;
/** From this size on, the limit on values is what bounds a body's memory: some 50 MiB. */
const HEAVIEST_BYTES = 2 * MIB;
const ROOM_BYTES = 2 * HEAVIEST_BYTES;

interface Upload {
  weight: number;
  start(): void;
}

/** Bounds how long a body may take to arrive, and how many large ones are in memory. The others wait, unread. */
export class Intake {
  private room = ROOM_BYTES;
  private readonly waiting = new Set<Upload>();
  private readonly inside = new Set<Upload>();

  /** Calls `read` when the body may be read, and refuses the request if it is not in within `allowedMs`. */
  admit(request: FastifyRequest, reply: FastifyReply, allowedMs: number, read: () => void): void {
    const size = sizeOf(request);
    // Fastify refuses a declared size over the limit without reading.
    const isLarge = size > SMALL_BODY_BYTES && size <= BODY_LIMIT_MIB * MIB;
    const upload = isLarge ? { weight: Math.min(size, HEAVIEST_BYTES), start: read } : undefined;
    const timer = setTimeout(() => {
      if (reply.sent) return;
      const refusal =
        upload && this.waiting.delete(upload)
          ? new Refusal(503, 'too many large requests are under way; try again')
          : new Refusal(408, `the body did not arrive within ${allowedMs} ms`);
      reply.header('connection', 'close').send(refusal);
    }, allowedMs);
    request.raw.on('end', () => {
      clearTimeout(timer);
    });
    if (upload) this.queue(upload, request, reply);
    else read();
  }

  private queue(upload: Upload, request: FastifyRequest, reply: FastifyReply): void {
    const { socket } = request;
    // A response that is queued behind another on its connection gets no event of its own when that is cut.
    const leave = (): void => {
      socket.off('close', leave);
      reply.raw.off('close', leave);
      this.waiting.delete(upload);
      // A review holds its body to the end, even if the caller has hung up.
      void Promise.allSettled([request.decision]).then(() => {
        if (this.inside.delete(upload)) this.room += upload.weight;
        this.letIn();
      });
    };
    socket.on('close', leave);
    reply.raw.on('close', leave);
    this.waiting.add(upload);
    this.letIn();
  }

  /** One that fits may overtake one that does not. */
  private letIn(): void {
    for (const upload of this.waiting) {
      if (upload.weight > this.room) continue;
      this.room -= upload.weight;
      this.waiting.delete(upload);
      this.inside.add(upload);
      upload.start();
    }
  }
}

/** A body of unknown size counts as the largest. The API server always declares it. */
export function sizeOf({ headers }: FastifyRequest): number {
  return Number(headers['content-length'] ?? BODY_LIMIT_MIB * MIB);
}
