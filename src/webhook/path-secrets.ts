// Any Pod can reach the port, and few clusters let the API server show a certificate. But only the API server, and
// whoever may read webhook configurations, knows the path. Each route has a secret of its own, because the API server
// quotes the URL of a fail-closed webhook to the client whose call failed.
import { timingSafeEqual } from 'node:crypto';
import { join } from 'node:path';
import { InputError } from '../common/errors.ts';
import { readText } from '../common/read-text.ts';
import type { Handler } from './handler.ts';

/** Whether a call to `route/secret` gets an answer. */
export type PathCheck = (route: Handler['route'], secret?: string) => boolean;

/** Without a folder every path passes, so that secrets can be brought in or changed with no failed call. */
export async function readPathSecrets(folder: string | undefined): Promise<PathCheck> {
  if (folder === undefined) return () => true;
  const secrets = { '/validate': await read(join(folder, 'validate')), '/mutate': await read(join(folder, 'mutate')) };
  return (route, secret = '') => {
    const given = Buffer.from(secret);
    return given.length === secrets[route].length && timingSafeEqual(given, secrets[route]);
  };
}

async function read(file: string): Promise<Buffer> {
  const secret = (await readText(file, 1)).trim();
  // The API server takes no other letters in a webhook's path.
  if (/^[a-z0-9]{32,64}$/.test(secret)) return Buffer.from(secret);
  throw new InputError(`${file} must hold 32 to 64 of a-z and 0-9; make it with: openssl rand -hex 16`);
}
