// The names of images, and what is known of the user that each starts as.

/** `why` is a clause for a team to read. */
export type ImageUser = { user: 'root' | 'non-root' } | { user: 'unknown'; why: string };

export const NOT_ASKED: ImageUser = { user: 'unknown', why: 'paasgate does not ask its registry' };

export interface ImageName {
  /** A host, with its port if it has one. */
  registry: string;
  repository: string;
  tag: string | undefined;
  digest: string | undefined;
}

export const DOCKER_HUB = 'docker.io';
export const DIGEST = /^(sha256:[a-f\d]{64}|sha512:[a-f\d]{128})$/;

const MAX_NAME_LENGTH = 512;
const HOST = /^[a-z\d][a-z\d.-]*(:\d{1,5})?$/i;
const PATH_STEP = /^[a-z\d]+(([._]|__|-+)[a-z\d]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;

/** Reads a name as a container runtime does. Undefined if no runtime would pull it. */
export function parseImage(image: string): ImageName | undefined {
  const parts = image.length <= MAX_NAME_LENGTH ? /^([^@]+?)(?::([^@:/]*))?(?:@(.*))?$/.exec(image) : null;
  if (!parts) return undefined;
  const [, name = '', tag, digest] = parts as (string | undefined)[];
  const { registry, steps } = splitName(name);
  const isValid =
    HOST.test(registry) &&
    steps.every((step) => PATH_STEP.test(step)) &&
    (tag === undefined || TAG.test(tag)) &&
    (digest === undefined || DIGEST.test(digest));
  return isValid ? { registry, repository: steps.join('/'), tag, digest } : undefined;
}

function splitName(name: string): { registry: string; steps: string[] } {
  const steps = name.split('/');
  const hasHost = steps.length > 1 && /[.:A-Z]|^localhost$/.test(steps[0] ?? '');
  const host = hasHost ? steps.shift()?.toLowerCase() : undefined;
  const registry = host === undefined || host === 'index.docker.io' ? DOCKER_HUB : host;
  return { registry, steps: registry === DOCKER_HUB && steps.length === 1 ? ['library', ...steps] : steps };
}

/** Whether a pattern matches the image as it is written, or its full name with or without the tag. */
export function matchesImage(patterns: readonly string[], image: string): boolean {
  const name = patterns.length > 0 ? parseImage(image) : undefined;
  if (!name) return false;
  const full = `${name.registry}/${name.repository}`;
  const written = image.replace(/(:[^/]*|@.*)$/, '');
  const forms = [image, written, full, `${full}:${name.tag ?? 'latest'}`];
  return patterns.some((pattern) => forms.some((form) => matchesGlob(pattern, form)));
}

/** `*` stands for any text. A regular expression could backtrack on a tenant's name. */
function matchesGlob(pattern: string, text: string): boolean {
  const [first = '', ...pieces] = pattern.split('*');
  const last = pieces.pop();
  if (last === undefined) return text === first;
  let position = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && position <= text.length - last.length;
}

/** For the `USER` of an image: a name or a number, perhaps with `:group`. */
export function isRootUser(user: string): boolean {
  return /^(root|[+-]?0+)?(:|$)/.test(user);
}
