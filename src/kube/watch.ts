import { createInterface } from 'node:readline';
import { type Client, ApiError } from './client.ts';
import type { Resource } from './resource.ts';

export interface WatchEvent<Item> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: Item & { metadata: { resourceVersion: string } };
}

export interface WatchOptions<Item> {
  resourceVersion: string;
  selectors: Resource['selectors'];
  /** The API server ends the watch after this long. One that starts or ends `graceMs` late has gone silent. */
  seconds: number;
  graceMs: number;
  signal: AbortSignal;
  /** Ends the watch early, and without an error. */
  finish: AbortSignal;
  onOpen: () => void;
  onEvent: (event: WatchEvent<Item>) => void;
}

/** Follows one watch to its end. It throws if the watch is refused, cut or silent. */
export async function watch<Item>(client: Client, path: string, options: WatchOptions<Item>): Promise<void> {
  const { resourceVersion, seconds, graceMs, signal } = options;
  signal.throwIfAborted();
  const connection = new AbortController();
  const hangUp = (): void => connection.abort(new ApiError(0, 'the watch went silent'));
  const giveUp = (): void => {
    hangUp();
    client.dropIdleConnections();
  };
  let deadline = setTimeout(giveUp, graceMs);
  signal.addEventListener('abort', hangUp);
  options.finish.addEventListener('abort', hangUp);
  try {
    const query = {
      ...options.selectors,
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion,
      timeoutSeconds: String(seconds),
    };
    const response = await client.open(path, { query, signal: connection.signal });
    clearTimeout(deadline);
    deadline = setTimeout(giveUp, seconds * 1000 + graceMs);
    options.onOpen();
    try {
      for await (const line of createInterface({ input: response })) options.onEvent(parseEvent(line));
    } finally {
      if (!response.complete) response.destroy();
    }
  } catch (error) {
    if (options.finish.aborted) return;
    throw connection.signal.aborted ? connection.signal.reason : error;
  } finally {
    clearTimeout(deadline);
    signal.removeEventListener('abort', hangUp);
  }
}

function parseEvent<Item>(line: string): WatchEvent<Item> {
  let event: WatchEvent<Item> | { type: 'ERROR'; object: { code: number; message: string } };
  try {
    event = JSON.parse(line) as typeof event;
  } catch {
    // The parser's own message quotes the object, which may hold secrets.
    throw new ApiError(0, 'the watch was cut in the middle of an event');
  }
  if (event.type === 'ERROR') throw new ApiError(event.object.code, `the watch failed: ${event.object.message}`);
  return event;
}
