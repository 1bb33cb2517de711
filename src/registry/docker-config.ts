// The admin's credentials for registries, from a file in Docker's format.
import { InputError } from '../common/errors.ts';
import { readText } from '../common/read-text.ts';
import { validate } from '../common/validate.ts';
import { DOCKER_HUB } from '../policy/fsgroup/images.ts';
import { type DockerConfig, isDockerConfig } from './documents.schema.ts';

/** A host's `Authorization` header, if it has credentials. */
export type Credentials = (host: string) => string | undefined;

const DOCKER_HUB_HOSTS = new Set(['index.docker.io', 'registry-1.docker.io', 'auth.docker.io']);
const canonical = (host: string): string => (DOCKER_HUB_HOSTS.has(host) ? DOCKER_HUB : host);

export async function readCredentials(file: string | undefined): Promise<Credentials> {
  const headers = new Map<string, string>();
  const auths = file === undefined ? {} : parse(await readText(file, 1), file).auths;
  for (const [key, { auth, username, password = '' }] of Object.entries(auths)) {
    const encoded = auth || (username && Buffer.from(`${username}:${password}`).toString('base64'));
    // `docker login` writes some keys as URLs.
    const host = key.replace(/^https?:\/\/|\/.*/g, '').toLowerCase();
    if (encoded) headers.set(canonical(host), `Basic ${encoded}`);
  }
  return (host) => headers.get(canonical(host));
}

function parse(text: string, file: string): DockerConfig {
  try {
    return validate(isDockerConfig, JSON.parse(text));
  } catch (error) {
    // A syntax error quotes the text, which holds passwords.
    throw new InputError(
      `Docker config file ${file}: ${error instanceof InputError ? error.message : 'it is not JSON'}`,
    );
  }
}
