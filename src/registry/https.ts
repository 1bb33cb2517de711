// One bounded HTTPS exchange, with its redirects.
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { readUpTo } from '../common/read-up-to.ts';
import { publicLookupFor } from './addresses.ts';
import { LookupError, RegistryDownError } from './errors.ts';

const MAX_REDIRECTS = 4;
const MAX_BODY_BYTES = 2 ** 20;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

export interface Limits {
  /** The hosts that the admin has named. Any other must have a public address. */
  trustedHosts: ReadonlySet<string>;
  signal: AbortSignal;
}

export interface Call {
  method?: 'GET' | 'HEAD';
  accept?: string;
  /** Goes to the first URL's origin, and to no other. */
  authorization?: string;
}

export interface Answer {
  /** Where it came from, after redirects. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export async function send(first: URL, call: Call, limits: Limits): Promise<Answer> {
  let url = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const authorization = url.origin === first.origin ? call.authorization : undefined;
    const answer = await exchange(url, { ...call, authorization }, limits);
    if (!REDIRECTS.has(answer.status)) return answer;
    url = httpsUrl(answer.headers.location, url);
  }
  throw new LookupError('its registry redirects too often');
}

/** A URL that a registry has named. */
export function httpsUrl(text: string | undefined, base?: URL): URL {
  const url = text === undefined ? null : URL.parse(text, base?.href);
  if (url?.protocol !== 'https:') throw new LookupError('its registry points to an address that is not HTTPS');
  return url;
}

async function exchange(url: URL, { method, accept = '*/*', authorization }: Call, limits: Limits): Promise<Answer> {
  const { trustedHosts, signal } = limits;
  const headers = { accept, 'user-agent': 'paasgate', ...(authorization && { authorization }) };
  try {
    const lookup = trustedHosts.has(url.host) ? undefined : publicLookupFor(url);
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { method, headers, lookup, signal }, resolve).on('error', reject).end();
    });
    const body = await readUpTo(MAX_BODY_BYTES, response);
    if (body.length > MAX_BODY_BYTES) throw new LookupError("its registry's answer is over 1 MiB");
    return { url, status: response.statusCode ?? 0, headers: response.headers, body };
  } catch (error) {
    if (error instanceof LookupError) throw error;
    throw new RegistryDownError('its registry does not answer', { cause: error });
  }
}
