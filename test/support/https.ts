import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, request, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';

/** A keep-alive agent that trusts `ca`, and shows a client certificate if given one. All are paths. */
export function agentFor({ ca, cert, key }: { ca: string; cert?: string; key?: string }) {
  return new Agent({
    keepAlive: true,
    ca: readFileSync(ca),
    cert: cert && readFileSync(cert),
    key: key && readFileSync(key),
  });
}

/** One HTTPS call. An object is sent as JSON, and a JSON answer is parsed. */
export async function send(url: string, { body, ...options }: RequestOptions & { body?: unknown } = {}) {
  const payload = body === undefined || typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  // Node gives the body of a DELETE no length.
  const length = options.method === 'DELETE' && payload && { 'content-length': Buffer.byteLength(payload) };
  const headers = { 'content-type': 'application/json', ...length, ...options.headers };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method: body === undefined ? 'GET' : 'POST', ...options, headers }, resolve)
      .on('error', reject)
      .end(payload);
  });
  const answer = await text(response);
  const isJson = response.headers['content-type']?.includes('json');
  return { status: response.statusCode!, headers: response.headers, body: isJson ? JSON.parse(answer) : answer };
}
