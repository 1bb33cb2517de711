// The few fields that are read of a registry's answers, and of a Docker config file.
import { arrayOf, compile, mapOf, object, orNull, string } from '../common/schema.ts';
import { DIGEST } from '../policy/fsgroup/images.ts';

export interface Descriptor {
  digest: string;
  mediaType?: string;
  platform?: { os?: string } | null;
}

/** An index has `manifests`, and an image's manifest has `config`. OCI and Docker agree on these. */
export interface Manifest {
  manifests?: Descriptor[];
  config?: Descriptor;
}

export interface ImageConfig {
  os?: string;
  config?: { User?: string | null } | null;
}

interface Token {
  token?: string;
  access_token?: string;
}

export interface DockerConfig {
  auths: Record<string, { auth?: string; username?: string; password?: string }>;
}

const descriptor = object(
  { digest: { ...string, pattern: DIGEST.source }, mediaType: string, platform: orNull(object({ os: string })) },
  ['digest'],
);
const headerValue = { ...string, pattern: '^[!-~]*$' };

export const isManifest = compile<Manifest>(object({ manifests: arrayOf(descriptor), config: descriptor }));
export const isImageConfig = compile<ImageConfig>(
  object({ os: string, config: orNull(object({ User: orNull(string) })) }),
);
export const isToken = compile<Token>(object({ token: headerValue, access_token: headerValue }));
export const isDockerConfig = compile<DockerConfig>(
  object({ auths: mapOf(object({ auth: headerValue, username: string, password: string })) }, ['auths']),
);
