import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { json, text } from 'node:stream/consumers';
import { messageOf } from '../common/errors.ts';
import type { Credentials } from './credentials.ts';

const DEFAULT_TIMEOUT_MS = 30_000;
/** kubectl's page size. */
const PAGE_SIZE = 500;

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
  method?: 'GET' | 'POST' | 'PATCH';
  query?: Record<string, string>;
  headers?: Record<string, string>;
  body?: unknown;
  /** Replaces the default deadline. */
  signal?: AbortSignal;
}

export interface Page<Item> {
  metadata: { resourceVersion: string; continue?: string; remainingItemCount?: number };
  items: Item[];
}

/** JSON calls to one API server, over connections that are kept alive. */
export class Api {
  constructor(private readonly credentials: Credentials) {}

  async call<Result>(path: string, call: Call = {}): Promise<Result> {
    const response = await this.open(path, call);
    return (await json(response).catch((error: unknown) => {
      throw this.unreachable(error);
    })) as Result;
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
    let next = '';
    do {
      const query = { limit: String(PAGE_SIZE), ...call.query, ...(next && { continue: next }) };
      const page = await this.call<Page<Item>>(path, { ...call, query });
      next = page.metadata.continue ?? '';
      yield page;
    } while (next);
  }

  /** The body of a successful response, unread. */
  async open(path: string, call: Call): Promise<IncomingMessage> {
    const response = await this.send(path, call).catch((error: unknown) => {
      throw this.unreachable(error);
    });
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    const retryAfterMs = 1000 * Number(response.headers['retry-after']) || 0;
    throw new ApiError(status, await explainFailure(response), retryAfterMs);
  }

  private async send(path: string, { method = 'GET', query, headers, body, signal }: Call): Promise<IncomingMessage> {
    const url = new URL(this.credentials.server + path);
    url.search = new URLSearchParams(query).toString();
    const options = await this.credentials.requestOptions();
    const contentType = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const allHeaders = { accept: 'application/json', 'content-type': contentType, 'user-agent': 'paasgate' };
    Object.assign(allHeaders, options.headers, headers);
    signal ??= AbortSignal.timeout(DEFAULT_TIMEOUT_MS);
    return new Promise((resolve, reject) => {
      request(url, { ...options, method, headers: allHeaders, signal }, resolve)
        .on('error', reject)
        .end(body === undefined ? undefined : JSON.stringify(body));
    });
  }

  private unreachable(error: unknown): ApiError {
    const cause = (error as Error).name === 'AbortError' ? 'no answer in time' : messageOf(error);
    return new ApiError(0, `cannot reach the API server at ${this.credentials.server}: ${cause}`);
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
