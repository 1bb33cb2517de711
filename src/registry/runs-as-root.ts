// From the digest of an image or an index to its user.
import pMap from 'p-map';
import { isRootUser } from '../policy/fsgroup/images.ts';
import type { Descriptor } from './documents.schema.ts';
import { LookupError } from './errors.ts';
import type { Repository } from './repository.ts';

const MAX_MANIFESTS = 32;
const PARALLEL_PLATFORMS = 8;
const CONFIG_TYPES = new Set([
  'application/vnd.oci.image.config.v1+json',
  'application/vnd.docker.container.image.v1+json',
]);

/** True if the image starts as root on any Linux platform. */
export function runsAsRoot(repository: Repository, digest: string): Promise<boolean> {
  let manifestsLeft = MAX_MANIFESTS - 1;

  async function visit(entry: Descriptor): Promise<boolean> {
    const { manifests, config } = await repository.manifest(entry.digest);
    if (manifests) return visitIndex(manifests);
    if (!config || !CONFIG_TYPES.has(config.mediaType ?? '')) throw new LookupError('it is not a container image');
    const image = await repository.config(config.digest);
    if (!isLinux(image)) throw notForLinux();
    return isRootUser(image.config?.User ?? '');
  }

  async function visitIndex(entries: Descriptor[]): Promise<boolean> {
    // Attestations stand in an index with the platform "unknown".
    const [first, ...others] = entries.filter(({ platform }) => isLinux(platform));
    if (!first) throw notForLinux();
    manifestsLeft -= 1 + others.length;
    if (manifestsLeft < 0) throw new LookupError(`it has over ${MAX_MANIFESTS} manifests`);
    // Most images run as root, and then one platform settles it.
    return (await visit(first)) || (await pMap(others, visit, { concurrency: PARALLEL_PLATFORMS })).includes(true);
  }

  return visit({ digest });
}

const isLinux = (platform: Descriptor['platform']): boolean => (platform?.os || 'linux') === 'linux';
const notForLinux = (): LookupError => new LookupError('it is not built for Linux');
