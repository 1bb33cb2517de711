// One repository of a registry, by the OCI distribution protocol. It lasts for one look-up.
import { createHash } from 'node:crypto';
import type { ValidateFunction } from 'ajv';
import { validate } from '../common/validate.ts';
import { DIGEST } from '../policy/fsgroup/images.ts';
import type { Credentials } from './docker-config.ts';
import { type ImageConfig, isImageConfig, isManifest, isToken, type Manifest } from './documents.schema.ts';
import { LookupError, RegistryDownError } from './errors.ts';
import { type Answer, type Call, httpsUrl, type Limits, send } from './https.ts';

const MANIFEST_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
].join(', ');

export class Repository {
  private authorization: string | undefined;

  constructor(
    private readonly host: string,
    private readonly name: string,
    private readonly credentials: Credentials,
    private readonly limits: Limits,
  ) {}

  /** Docker Hub counts a GET of a manifest against its limit, but not a HEAD. The digest header is optional, though. */
  async digestOf(tag: string): Promise<string> {
    const path = `manifests/${tag}`;
    const { headers } = await this.fetch(path, { method: 'HEAD', accept: MANIFEST_TYPES });
    const digest = String(headers['docker-content-digest']);
    return DIGEST.test(digest) ? digest : digestOf((await this.fetch(path, { accept: MANIFEST_TYPES })).body, 'sha256');
  }

  async manifest(digest: string): Promise<Manifest> {
    return parse(isManifest, verified(await this.fetch(`manifests/${digest}`, { accept: MANIFEST_TYPES }), digest));
  }

  async config(digest: string): Promise<ImageConfig> {
    return parse(isImageConfig, verified(await this.fetch(`blobs/${digest}`, {}), digest));
  }

  private async fetch(path: string, call: Call): Promise<Answer> {
    const url = new URL(`https://${this.host}/v2/${this.name}/${path}`);
    const ask = (): Promise<Answer> => send(url, { ...call, authorization: this.authorization }, this.limits);
    const answer = await ask();
    if (answer.status !== 401 || answer.url.origin !== url.origin) return successful(answer);
    this.authorization = await this.authorize(answer.headers['www-authenticate'] ?? '');
    return successful(this.authorization === undefined ? answer : await ask());
  }

  private async authorize(challenge: string): Promise<string | undefined> {
    const own = this.credentials(this.host);
    if (!/^bearer /i.test(challenge)) return own;
    const realm = httpsUrl(parameterOf(challenge, 'realm'));
    const service = parameterOf(challenge, 'service');
    if (service !== undefined) realm.searchParams.set('service', service);
    realm.searchParams.set('scope', `repository:${this.name}:pull`);
    // The registry picks the realm and gets the token. So the realm is sent only what the admin gave to both hosts.
    const authorization = this.credentials(realm.host) === own ? own : undefined;
    const answer = parse(isToken, successful(await send(realm, { authorization }, this.limits)).body);
    return `Bearer ${answer.token || (answer.access_token ?? '')}`;
  }
}

function parameterOf(challenge: string, name: string): string | undefined {
  const match = new RegExp(`[ ,]${name}=(?:"([^"]*)"|([^ ,]*))`, 'i').exec(challenge);
  return match?.[1] ?? match?.[2];
}

function successful(answer: Answer): Answer {
  const { status } = answer;
  if (status === 200) return answer;
  if (status === 429) throw new RegistryDownError("its registry's rate limit is reached");
  if (status === 401 || status === 403) throw new LookupError('it is private, or does not exist');
  if (status === 404) throw new LookupError('its registry does not have it');
  throw new LookupError(`its registry answers with status ${status}`);
}

function digestOf(content: Buffer, algorithm: string): string {
  return `${algorithm}:${createHash(algorithm).update(content).digest('hex')}`;
}

function verified({ body }: Answer, digest: string): Buffer {
  if (digestOf(body, digest.replace(/:.*/, '')) === digest) return body;
  throw new LookupError("its registry's answer does not match its digest");
}

function parse<Valid>(isValid: ValidateFunction<Valid>, content: Buffer): Valid {
  try {
    return validate(isValid, JSON.parse(content.toString()));
  } catch {
    // The error is dropped, since it may quote a token.
    throw new LookupError("its registry's answer is malformed");
  }
}
