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
  request: FastifyRequest;
  reply: FastifyReply;
  allowedMs: number;
  /** Lets Fastify read the body. */
  read: () => void;
}

/** Bounds how long a body may take to arrive, and how many large ones are in memory. The others wait, unread. */
export class Intake {
  private room = ROOM_BYTES;
  private readonly waiting = new Set<Upload>();
  private readonly inside = new Set<Upload>();
  private newcomers: Upload[] = [];

  admit(upload: Upload): void {
    // Most bodies come with their headers, so a timer is set only for those that are still open after this turn.
    if (this.newcomers.push(upload) === 1) {
      setImmediate(() => {
        for (const newcomer of this.newcomers)
          if (!newcomer.request.raw.complete || this.waiting.has(newcomer)) this.limitTime(newcomer);
        this.newcomers = [];
      });
    }
    const size = sizeOf(upload.request);
    // Fastify refuses a declared size over the limit without reading.
    if (size > SMALL_BODY_BYTES && size <= BODY_LIMIT_MIB * MIB) this.queue(upload);
    else upload.read();
  }

  private limitTime(upload: Upload): void {
    const { request, reply, allowedMs } = upload;
    if (request.raw.destroyed) return;
    const timer = setTimeout(() => {
      if (reply.sent) return;
      const refusal = this.waiting.delete(upload)
        ? new Refusal(503, 'too many large requests are under way; try again')
        : new Refusal(408, `the body did not arrive within ${allowedMs} ms`);
      reply.header('connection', 'close').send(refusal);
    }, allowedMs);
    request.raw.on('close', () => {
      clearTimeout(timer);
    });
  }

  private queue(upload: Upload): void {
    const { request, reply } = upload;
    const { socket } = request;
    // A response that is queued behind another on its connection gets no event of its own when that is cut.
    const leave = (): void => {
      socket.off('close', leave);
      reply.raw.off('close', leave);
      this.waiting.delete(upload);
      // A review holds its body to the end, even if the caller has hung up.
      void Promise.allSettled([request.answer]).then(() => {
        if (this.inside.delete(upload)) this.room += weightOf(upload);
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
      if (weightOf(upload) > this.room) continue;
      this.room -= weightOf(upload);
      this.waiting.delete(upload);
      this.inside.add(upload);
      upload.read();
    }
  }
}

function weightOf({ request }: Upload): number {
  return Math.min(sizeOf(request), HEAVIEST_BYTES);
}

/** A body of unknown size counts as the largest. The API server always declares it. */
export function sizeOf({ headers }: FastifyRequest): number {
  return Number(headers['content-length'] ?? BODY_LIMIT_MIB * MIB);
}
