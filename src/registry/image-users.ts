// The users of images: cached, and never waited for long.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { pause } from '../common/timing.ts';
import { DOCKER_HUB, type ImageName, type ImageUser, NOT_ASKED, parseImage } from '../policy/fsgroup/images.ts';
import type { RegistrySettings } from '../policy/fsgroup/settings.ts';
import { readCredentials } from './docker-config.ts';
import { LookupError, RegistryDownError } from './errors.ts';
import { Repository } from './repository.ts';
import { runsAsRoot } from './runs-as-root.ts';

const MAX_CACHED = 5000;
const MAX_RUNNING = 16;
/** How often a caller that found no room looks again. */
const TURN_MS = 25;

export const DEFAULT_TIMES = {
  /** How long a caller waits. The look-up goes on, for the next Pod. */
  waitMs: 3500,
  limitMs: 10_000,
  /** How long a tag is taken to name the same image. */
  tagMs: 5 * 60_000,
  /** How long a failed image, or a registry that is down, is not asked again. */
  retryMs: 60_000,
};

interface ImageUsersOptions extends Partial<typeof DEFAULT_TIMES> {
  /** Called once for each look-up that went to a registry. */
  onLookup?: (image: string, result: ImageUser, cause?: unknown) => void;
}

const unknown = (why: string): ImageUser => ({ user: 'unknown', why });

export class ImageUsers {
  private readonly options: ImageUsersOptions & typeof DEFAULT_TIMES;
  private readonly trustedHosts: ReadonlySet<string>;
  private readonly byName = new LRUCache<string, ImageUser>({ max: MAX_CACHED });
  private readonly byDigest = new LRUCache<string, ImageUser>({ max: MAX_CACHED });
  /** For each registry that is down, the answer for all of its images until it is tried again. */
  private readonly outages = new LRUCache<string, ImageUser>({ max: MAX_CACHED });
  private readonly running = new Map<string, Promise<ImageUser>>();

  constructor(
    private readonly settings: RegistrySettings,
    options: ImageUsersOptions = {},
  ) {
    this.options = { ...DEFAULT_TIMES, ...options };
    const mirrors = Object.values(settings.mirrors).map((mirror) => mirror.replace(/\/.*/, ''));
    this.trustedHosts = new Set([...settings.registries, ...mirrors].map((host) => host.replace(/:443$/, '')));
  }

  /** Fails at once if the Docker config file is unusable. Each look-up reads it again, since passwords rotate. */
  static async open(settings: RegistrySettings, options?: ImageUsersOptions): Promise<ImageUsers> {
    await readCredentials(settings.dockerConfigFile);
    return new ImageUsers(settings, options);
  }

  /** What is known with no call. Undefined if it takes a look-up. */
  cached(image: string): ImageUser | undefined {
    const known = this.byName.get(image);
    if (known) return known;
    const name = parseImage(image);
    if (!name) return unknown('its name is not valid');
    if (!this.settings.registries.includes(name.registry)) return NOT_ASKED;
    const pinned = name.digest ? this.byDigest.get(keyOf(name, name.digest)) : undefined;
    return pinned ?? this.outages.get(name.registry);
  }

  /** Never rejects. Callers that want one image share one look-up, and one wait. */
  async lookUp(image: string): Promise<ImageUser> {
    for (let waitedMs = 0; waitedMs <= this.options.waitMs; waitedMs += TURN_MS) {
      const known = this.cached(image) ?? this.running.get(image);
      if (known) return known;
      if (this.running.size < MAX_RUNNING) return this.start(image);
      await sleep(TURN_MS);
    }
    return unknown('too many images are being looked up');
  }

  private start(image: string): Promise<ImageUser> {
    const name = parseImage(image) as ImageName;
    const done = new AbortController();
    setMaxListeners(0, done.signal);
    const limit = setTimeout(() => done.abort(), this.options.limitMs);
    const lookup = this.run(image, name, done.signal).finally(() => {
      this.running.delete(image);
      clearTimeout(limit);
      done.abort();
    });
    const waited = pause(this.options.waitMs, done.signal).then(() =>
      done.signal.aborted ? lookup : this.noteOutage(name, unknown('its registry is slow to answer')),
    );
    this.running.set(image, waited);
    return waited;
  }

  private async run(image: string, name: ImageName, signal: AbortSignal): Promise<ImageUser> {
    const { tagMs, retryMs, onLookup } = this.options;
    try {
      const result = await this.read(name, signal);
      this.byName.set(image, result, { ttl: tagMs });
      this.outages.delete(name.registry);
      onLookup?.(image, result);
      return result;
    } catch (error) {
      const result = unknown(error instanceof LookupError ? error.message : 'the look-up failed');
      if (error instanceof RegistryDownError) this.noteOutage(name, result);
      else this.byName.set(image, result, { ttl: retryMs });
      onLookup?.(image, result, error instanceof LookupError ? error.cause : error);
      return result;
    }
  }

  private noteOutage({ registry }: ImageName, result: ImageUser): ImageUser {
    this.outages.set(registry, result, { ttl: this.options.retryMs });
    return result;
  }

  private async read(name: ImageName, signal: AbortSignal): Promise<ImageUser> {
    const repository = await this.repositoryOf(name, signal);
    const digest = name.digest ?? (await repository.digestOf(name.tag ?? 'latest'));
    const key = keyOf(name, digest);
    const result = this.byDigest.get(key) ?? { user: (await runsAsRoot(repository, digest)) ? 'root' : 'non-root' };
    this.byDigest.set(key, result);
    return result;
  }

  private async repositoryOf({ registry, repository }: ImageName, signal: AbortSignal): Promise<Repository> {
    const { mirrors, dockerConfigFile } = this.settings;
    const location = mirrors[registry] ?? (registry === DOCKER_HUB ? 'registry-1.docker.io' : registry);
    const [host = '', ...prefix] = location.split('/');
    const limits = { trustedHosts: this.trustedHosts, signal };
    return new Repository(host, [...prefix, repository].join('/'), await readCredentials(dockerConfigFile), limits);
  }
}

function keyOf({ registry, repository }: ImageName, digest: string): string {
  return `${registry}/${repository}@${digest}`;
}
