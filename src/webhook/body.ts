import type { IncomingMessage } from 'node:http';
import { InputError } from '../common/errors.ts';

/** An update carries two objects of up to 3 MiB each. */
const MAX_MIB = 7;
const MAX_BYTES = MAX_MIB * 2 ** 20;
/** The API server allows 10,000 levels, and a review wraps its object in two more. */
const MAX_DEPTH = 10_002;
/** A parsed `{}` takes 64 bytes, so size alone does not bound memory. Two objects that fill etcd's 1.5 MiB hold fewer. */
const MAX_VALUES = 500_000;

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = Buffer.from('"\\,[]{}');

/** A request that gets an HTTP error in place of a verdict. */
export class Refusal extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

/** A body of unknown size counts as the largest. The API server always declares the size. */
export function declaredSize({ headers }: IncomingMessage): number {
  const bytes = Number(headers['content-length'] ?? MAX_BYTES);
  if (bytes > MAX_BYTES) throw tooLarge();
  return bytes;
}

/** The body, if all of it has arrived. */
export function bufferedBody(message: IncomingMessage): Buffer | null {
  return message.complete ? (message.read() as Buffer | null) : null;
}

export function readBody(message: IncomingMessage): Promise<Buffer> {
  // Events, since leaving a `for await` would close the connection before a refusal is sent.
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const hungUp = (): void => reject(new InputError('the caller hung up'));
    if (message.destroyed) hungUp();
    message.on('error', hungUp);
    message.on('data', (chunk: Buffer) => {
      if ((bytes += chunk.length) > MAX_BYTES) reject(tooLarge());
      else chunks.push(chunk);
    });
    // The listeners outlive the read, so they must not keep the chunks.
    message.on('end', () => resolve(chunks.length === 1 ? (chunks.pop() as Buffer) : Buffer.concat(chunks.splice(0))));
  });
}

function tooLarge(): Refusal {
  return new Refusal(413, `the body is larger than the limit of ${MAX_MIB} MiB`);
}

/** A key such as __proto__ is fine in a map of labels, and JSON.parse makes it an own key. */
export function parseJson(body: Buffer): unknown {
  const text = body.toString();
  if (mayExceedLimits(text)) checkStructure(body);
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message quotes the body.
    throw new InputError('the body is not valid JSON');
  }
}

/** Spares ordinary bodies the scan: a value takes two characters at least, and so does a level. */
function mayExceedLimits(text: string): boolean {
  if (text.length <= 2 * MAX_DEPTH) return false;
  if (text.length > 2 * MAX_VALUES) return true;
  let brackets = 0;
  for (const bracket of '[{') {
    for (let at = text.indexOf(bracket); at >= 0; at = text.indexOf(bracket, at + 1)) brackets++;
  }
  return brackets > MAX_DEPTH;
}

function checkStructure(body: Buffer): void {
  let depth = 0;
  let values = 0;
  for (let at = 0; at < body.length; at++) {
    const byte = body[at];
    if (byte === QUOTE) at = endOfString(body, at);
    else if (byte === COMMA) values++;
    else if (byte === CLOSE_LIST || byte === CLOSE_MAP) depth--;
    else if (byte === OPEN_LIST || byte === OPEN_MAP) {
      if (++depth > MAX_DEPTH) throw new Refusal(413, `the body is nested deeper than ${MAX_DEPTH} levels`);
      if (body[at + 1] !== CLOSE_LIST && body[at + 1] !== CLOSE_MAP) values++;
    }
  }
  if (values > MAX_VALUES) throw new Refusal(413, `the body holds more than ${MAX_VALUES} JSON values`);
}

function endOfString(body: Buffer, start: number): number {
  let at = start + 1;
  while (at < body.length && body[at] !== QUOTE) at += body[at] === BACKSLASH ? 2 : 1;
  return at;
}
