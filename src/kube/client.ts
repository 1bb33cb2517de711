import type { IncomingMessage } from 'node:http';
import { type Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { messageOf } from '../common/errors.ts';
import { readUpTo } from '../common/read-up-to.ts';
import type { Credentials } from './credentials.ts';

const DEFAULT_TIMEOUT_MS = 30_000;
/** kubectl's page size. */
const PAGE_SIZE = 500;
/** The API server limits a page only by its number of objects, and tenants choose how large those are. */
const MAX_PAGE_BYTES = 2 * 2 ** 20;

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

/** For `catch`: passes over these answers, and throws any other error again. */
export function ignoreStatus(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
  };
}

/** A server-side apply that takes over fields from other managers. */
export function applyCall(body: object, fieldManager = 'paasgate'): Call {
  const headers = { 'content-type': 'application/apply-patch+yaml' };
  return { method: 'PATCH', headers, query: { fieldManager, force: 'true' }, body };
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
    const response = await this.open(path, call, this.timeoutMs);
    return readUpTo(maxBytes, response).catch((error: unknown) => this.unreachable(error));
  }

  /** One object, or undefined if it does not exist. */
  find<Result>(path: string, call?: Call): Promise<Result | undefined> {
    return this.call<Result>(path, call).catch(ignoreStatus(404));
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

  /** A successful response, with its body unread. `timeoutMs` covers the body too. */
  async open(path: string, call: Call, timeoutMs?: number): Promise<IncomingMessage> {
    const response = await this.send(path, call, timeoutMs).catch((error: unknown) => this.unreachable(error));
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    if (status === 401) this.credentials.plugin?.forget();
    const retryAfterMs = 1000 * Number(response.headers['retry-after']) || 0;
    throw new ApiError(status, await explainFailure(response), retryAfterMs);
  }

  private async send(path: string, call: Call, timeoutMs?: number): Promise<IncomingMessage> {
    const { method = 'GET', query, headers, body, signal } = call;
    const url = new URL(this.credentials.server + path);
    url.search = new URLSearchParams(query).toString();
    const options = await this.credentials.requestOptions();
    this.agent = options.agent as Agent;
    const contentType = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const allHeaders = { accept: 'application/json', 'content-type': contentType, 'user-agent': 'paasgate' };
    const payload = body === undefined ? undefined : JSON.stringify(body);
    // Node gives the body of a DELETE no length. The API server would ignore it, and take it for the next request.
    const length = payload && { 'content-length': Buffer.byteLength(payload) };
    Object.assign(allHeaders, length, options.headers, headers);
    return new Promise((resolve, reject) => {
      const sent = request(url, { ...options, method, headers: allHeaders, signal }, resolve).on('error', reject);
      // AbortSignal.any would do, but on Node 20 it leaks, and lets a timeout be collected before it fires.
      const timer = timeoutMs && setTimeout(() => sent.destroy(new Error('no answer in time')), timeoutMs);
      sent.on('close', () => clearTimeout(timer)).end(payload);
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
      return this.unreachable(new Error('its answer is not JSON'));
    }
  }

  private unreachable(error: unknown): never {
    this.dropIdleConnections();
    const cause = (error as Error).name === 'AbortError' ? 'no answer in time' : messageOf(error);
    throw new ApiError(0, `cannot reach the API server at ${this.credentials.server}: ${cause}`);
  }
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
