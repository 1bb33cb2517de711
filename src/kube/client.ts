import type { IncomingMessage } from 'node:http';
import { type Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { messageOf } from '../common/errors.ts';
import type { Credentials } from './credentials.ts';

const DEFAULT_TIMEOUT_MS = 30_000;
/** kubectl's page size. */
const PAGE_SIZE = 500;
/** The API server limits a page only by its number of objects, and tenants choose how large those are. */
const MAX_PAGE_BYTES = 8 * 2 ** 20;

/** The API server said no, or could not be reached (status 0). */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

export interface Call {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  query?: Record<string, string>;
  headers?: Record<string, string>;
  body?: unknown;
  /** Ends the call early. */
  signal?: AbortSignal;
}

export interface Page<Item> {
  metadata: { resourceVersion: string; continue?: string; remainingItemCount?: number };
  items: Item[];
}

/** JSON calls to one API server, over connections that are kept alive. */
export class Client {
  private agent: Agent | undefined;

  constructor(
    private readonly credentials: Credentials,
    private readonly timeoutMs = DEFAULT_TIMEOUT_MS,
  ) {}

  async call<Result>(path: string, call: Call = {}): Promise<Result> {
    return this.parse(await this.read(path, call)) as Result;
  }

  /** The body of the answer. It stops reading once that is longer than `maxBytes`. */
  private async read(path: string, call: Call, maxBytes = Infinity): Promise<Buffer> {
    // A login may wait for a person, so it does not count toward the deadline.
    await this.credentials.plugin?.credential();
    // Node 20's AbortSignal.any leaks on a signal that lives long, and lets a timeout be collected before it fires.
    const connection = new AbortController();
    const hangUp = (): void => {
      connection.abort();
    };
    const deadline = setTimeout(hangUp, this.timeoutMs);
    if (call.signal?.aborted) hangUp();
    call.signal?.addEventListener('abort', hangUp);
    try {
      const response = await this.open(path, { ...call, signal: connection.signal });
      return await readUpTo(maxBytes, response).catch((error: unknown) => {
        throw this.unreachable(error);
      });
    } finally {
      clearTimeout(deadline);
      call.signal?.removeEventListener('abort', hangUp);
    }
  }

  /** One object, or undefined if it does not exist. */
  async find<Result>(path: string, call?: Call): Promise<Result | undefined> {
    try {
      return await this.call<Result>(path, call);
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  /** A consistent list, a page at a time, so that callers need not hold it whole. */
  async *pages<Item>(path: string, call: Call = {}): AsyncGenerator<Page<Item>> {
    const largest = Number(call.query?.limit ?? PAGE_SIZE);
    for (let [limit, next] = [largest, '']; ;) {
      const query = { ...call.query, limit: String(limit), ...(next && { continue: next }) };
      const body = await this.read(path, { ...call, query }, limit > 1 ? MAX_PAGE_BYTES : Infinity);
      if (limit > 1 && body.length > MAX_PAGE_BYTES) {
        limit = Math.ceil(limit / 10);
        continue;
      }
      // Aims at a quarter of the most, so that few pages are thrown away.
      limit = Math.min(largest, Math.ceil((limit * MAX_PAGE_BYTES) / 4 / body.length));
      const page = this.parse(body) as Page<Item>;
      next = page.metadata.continue ?? '';
      yield page;
      if (!next) return;
    }
  }

  /** The body of a successful response, unread. Only `call.signal` limits how long it takes. */
  async open(path: string, call: Call): Promise<IncomingMessage> {
    const response = await this.send(path, call).catch((error: unknown) => {
      throw this.unreachable(error);
    });
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    if (status === 401) this.credentials.plugin?.forget();
    const retryAfterMs = 1000 * Number(response.headers['retry-after']) || 0;
    throw new ApiError(status, await explainFailure(response), retryAfterMs);
  }

  private async send(path: string, { method = 'GET', query, headers, body, signal }: Call): Promise<IncomingMessage> {
    const url = new URL(this.credentials.server + path);
    url.search = new URLSearchParams(query).toString();
    const options = await this.credentials.requestOptions();
    this.agent = options.agent as Agent;
    const contentType = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const allHeaders = { accept: 'application/json', 'content-type': contentType, 'user-agent': 'paasgate' };
    Object.assign(allHeaders, options.headers, headers);
    return new Promise((resolve, reject) => {
      request(url, { ...options, method, headers: allHeaders, signal }, resolve)
        .on('error', reject)
        .end(body === undefined ? undefined : JSON.stringify(body));
    });
  }

  /** When one connection is dead, the idle ones probably are too, and each would cost another call its time. */
  dropIdleConnections(): void {
    for (const socket of Object.values(this.agent?.freeSockets ?? {}).flat()) socket?.destroy();
  }

  private parse(body: Buffer): unknown {
    try {
      return JSON.parse(body.toString());
    } catch {
      // The parser's own message quotes the answer, which may hold secrets.
      throw this.unreachable(new Error('its answer is not JSON'));
    }
  }

  private unreachable(error: unknown): ApiError {
    this.dropIdleConnections();
    const cause = (error as Error).name === 'AbortError' ? 'no answer in time' : messageOf(error);
    return new ApiError(0, `cannot reach the API server at ${this.credentials.server}: ${cause}`);
  }
}

async function readUpTo(maxBytes: number, response: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((bytes += chunk.length) > maxBytes) break;
  }
  return Buffer.concat(chunks);
}

async function explainFailure(response: IncomingMessage): Promise<string> {
  const answer = `the API server answered ${response.statusCode ?? 0}`;
  try {
    const { message } = JSON.parse(await text(response)) as { message?: string };
    return message ? `${answer}: ${message}` : answer;
  } catch {
    return answer;
  }
}
