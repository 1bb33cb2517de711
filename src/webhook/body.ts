import { InputError } from '../common/errors.ts';
import { Refusal } from './refusal.ts';

/** An update carries two objects of up to 3 MiB each. */
export const BODY_LIMIT_MIB = 7;
/** The API server's own limit is 10,000, and a review wraps its object in two more. */
const MAX_DEPTH = 10_002;
/** A parsed `{}` takes 64 bytes, so size alone does not bound memory. Two objects that fill etcd's 1.5 MiB hold fewer. */
const MAX_VALUES = 500_000;

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = Buffer.from('"\\,[]{}');

/** Fastify's own parser refuses keys such as __proto__, which are fine in a map of labels. JSON.parse makes them own keys. */
export function parseBody(text: string): unknown {
  if (mayExceedLimits(text)) checkStructure(Buffer.from(text));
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
