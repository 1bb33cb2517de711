// What a kustomization lists and what it changes, as far as that can be told without rendering it.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isMap, listAt, textAt } from '../../common/untyped.ts';
import { readValues, valuesIn } from './read.ts';

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
export const ANY_KIND = '*';

/** Fields that change no object, or nothing in it that a policy reads. Any other field may change anything. */
const HARMLESS = new Set([
  ...['apiVersion', 'kind', 'metadata', 'resources', 'bases', 'buildMetadata', 'sortOptions', 'validators'],
  ...['configMapGenerator', 'secretGenerator', 'generatorOptions', 'configurations', 'crds', 'openapi'],
]);
const PATCH_FIELDS = ['patches', 'patchesStrategicMerge', 'patchesJson6902'];
const LABEL_FIELDS = ['labels', 'commonLabels', 'commonAnnotations'];
const OUR_LABELS = /paasgate\.io\/|cpet\.belastingdienst\.nl\//;

/** Its paths are real paths, where they exist. */
export interface Kustomization {
  file: string;
  folder: string;
  isComponent: boolean;
  namespace: string;
  /** The files and folders whose objects it includes. */
  resources: string[];
  /** The files that it reads for another purpose: patches, transformers, and the contents of ConfigMaps and Secrets. */
  ingredients: string[];
  /** The kinds that it changes, apart from their namespace. */
  changes: string[];
}

export function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((file) => existsSync(file));
}

/** Undefined if the file cannot be read, or is Flux's object of the same name. */
export async function readKustomization(file: string): Promise<Kustomization | undefined> {
  const [fields] = await readValues(file);
  if (!isMap(fields) || !/^(kustomize\.config\.k8s\.io\/|$)/.test(textAt(fields, 'apiVersion'))) return undefined;
  const folder = realPath(dirname(file));
  const pathsOf = (items: unknown[]): string[] =>
    items.flatMap((item) => (typeof item === 'string' && item ? realPath(resolve(folder, item)) : []));
  const itemsOf = (...names: string[]): unknown[] => names.flatMap((name) => listAt(fields, name));

  const patches = itemsOf(...PATCH_FIELDS).map(readPatch);
  const plugins = itemsOf('transformers', 'generators').filter((item) => typeof item === 'string');
  const pluginConfigs = await Promise.all(plugins.map((plugin) => valuesOf(readPatch(plugin), folder)));
  const contents = itemsOf('configMapGenerator', 'secretGenerator').flatMap((generator) => listAt(generator, 'files'));
  const patchedKinds = await Promise.all(patches.map((patch) => kindsPatchedBy(patch, folder)));
  return {
    file,
    folder,
    isComponent: fields.kind === 'Component',
    namespace: textAt(fields, 'namespace'),
    resources: pathsOf(itemsOf('resources', 'bases', 'components')),
    ingredients: pathsOf([
      ...patches.map(({ path }) => path),
      ...plugins,
      ...pluginConfigs.flat().flatMap((config) => [textAt(config, 'path'), ...listAt(config, 'paths')]),
      ...contents.map((entry) => String(entry).replace(/^[^=]*=/, '')),
    ]),
    changes: [...patchedKinds.flat(), ...Object.entries(fields).flatMap(kindsChangedBy)],
  };
}

export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

interface Patch {
  path?: string;
  text?: string;
  target?: unknown;
}

/** An item that is a string holds a path, or the YAML itself. */
function readPatch(item: unknown): Patch {
  if (typeof item === 'string') return /:\s|\{/.test(item) ? { text: item } : { path: item };
  return { path: textAt(item, 'path'), text: textAt(item, 'patch'), target: isMap(item) ? item.target : undefined };
}

async function valuesOf({ path, text = '' }: Patch, folder: string): Promise<unknown[]> {
  return path ? readValues(resolve(folder, path)) : valuesIn(text);
}

async function kindsPatchedBy(patch: Patch, folder: string): Promise<string[]> {
  const targets = patch.target ? [patch.target] : await valuesOf(patch, folder);
  const kinds = targets.map((target) => textAt(target, 'kind'));
  // A target's kind is a regular expression, and may be left out.
  return kinds.length > 0 && kinds.every((kind) => /^\w+$/.test(kind) && !kind.endsWith('List')) ? kinds : [ANY_KIND];
}

function kindsChangedBy([field, value]: [string, unknown]): string[] {
  const isUnset = value === null || value === '' || (Array.isArray(value) && value.length === 0);
  if (isUnset || HARMLESS.has(field) || PATCH_FIELDS.includes(field) || field === 'namespace') return [];
  if (LABEL_FIELDS.includes(field)) return OUR_LABELS.test(JSON.stringify(value)) ? [ANY_KIND] : [];
  return field === 'images' || field === 'replicas' ? ['Pod'] : [ANY_KIND];
}
