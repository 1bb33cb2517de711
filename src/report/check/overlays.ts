// Which files can be judged as they are written, where kustomize stands between them and the cluster.
import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { isMap, textAt, valueAt } from '../../common/untyped.ts';
import { ANY_KIND, type Kustomization, kustomizationIn, readKustomization, realPath } from '../files/kustomization.ts';
import type { Manifest, Unreadable } from '../files/read.ts';
import { type Policy, policiesReading } from './entries.ts';

const ALL_POLICIES: Policy[] = ['paas', 'fsGroup'];

/** What the kustomizations above a file or folder do to its objects. */
interface Effect {
  /** The outermost of those kustomizations. */
  overlays: Set<Kustomization>;
  /** One for each way in which it is included; empty for "as written". */
  namespaces: Set<string>;
  /** Objects are judged against each other, so a change to one puts all that its policy reads in doubt. */
  doubted: Set<Policy>;
}

export class Overlays {
  private readonly includers = new Map<string, Kustomization[]>();
  private readonly ingredients = new Map<string, Kustomization>();
  private readonly folders = new Set<string>();
  private readonly listed = new Set<string>();
  private readonly effects = new Map<Kustomization, Effect>();
  private readonly unjudged = new Set<Kustomization>();

  /** `files` are the real paths of the input, and `rendered` those of the folders that -k names. */
  static async around(files: ReadonlySet<string>, rendered: ReadonlySet<string>): Promise<Overlays> {
    const overlays = new Overlays(rendered);
    const all = await kustomizationsAbove([...rendered, ...[...files].map((file) => dirname(file))]);
    // Even a kustomization that is not in the input tells which files are patches.
    for (const each of all) {
      overlays.folders.add(each.folder);
      for (const path of each.resources) overlays.listed.add(path);
      for (const path of each.ingredients) overlays.ingredients.set(path, each);
    }
    const asked = all.filter(({ file, folder }) => files.has(realPath(file)) || rendered.has(folder));
    for (const each of asked) {
      for (const path of each.resources)
        if (!overlays.includers.get(path)?.push(each)) overlays.includers.set(path, [each]);
    }
    const folders = new Set(asked.map(({ folder }) => folder));
    for (const each of asked) {
      const isWhole = each.resources.every((path) => files.has(path) || folders.has(path));
      if (!isWhole || overlays.doubtedBy(each).length > 0) overlays.leaveOut(overlays.effectOf(each));
    }
    return overlays;
  }

  private constructor(private readonly rendered: ReadonlySet<string>) {}

  /** The overlays that must be rendered for a full verdict. Ask once the files have been read. */
  get toRender(): Kustomization[] {
    return [...this.unjudged].filter(({ folder }) => !this.rendered.has(folder));
  }

  /** False for a patch, or for other content that only looks like objects. */
  holdsObjects(file: string): boolean {
    const user = this.ingredients.get(file);
    if (!user || this.listed.has(file)) return true;
    if (this.doubtedBy(user).length > 0) this.leaveOut(this.effectOf(user));
    return false;
  }

  /** Whether an unlisted file is a patch, by two signs of three. Its overlay may be elsewhere, or have commented it out. */
  isStrayPatch(file: string, { object }: Manifest): boolean {
    if (file === '-' || this.listed.has(file) || policiesReading(object.kind).length === 0) return false;
    const folder = dirname(file);
    const isNearKustomization = this.folders.has(folder) || this.folders.has(dirname(folder));
    const isNamedSo = /(?<![a-z])patch(es)?(?![a-z])/i.test(`${basename(folder)}/${basename(file)}`);
    const lacksSelector = textAt(object, 'apiVersion') === 'apps/v1' && !valueAt(object, 'spec', 'selector');
    return [isNearKustomization, isNamedSo, lacksSelector].filter(Boolean).length >= 2;
  }

  /** What a file holds, less the objects of which only rendering can tell what they will be. */
  *asApplied(file: string, items: Iterable<Manifest | Unreadable>): Generator<Manifest | Unreadable> {
    const effect = this.includers.has(file) && this.effectOn(file);
    if (effect && [...effect.overlays].every(({ folder }) => this.rendered.has(folder))) return;
    for (const item of items) {
      if (!effect || !('object' in item)) yield item;
      else if (isInDoubt(item, effect)) this.leaveOut(effect);
      else yield inNamespace(item, [...effect.namespaces][0]);
    }
  }

  private leaveOut({ overlays }: Effect): void {
    for (const overlay of overlays) this.unjudged.add(overlay);
  }

  private doubtedBy({ folder, changes }: Kustomization): Policy[] {
    return this.rendered.has(folder) || changes.includes(ANY_KIND) ? ALL_POLICIES : changes.flatMap(policiesReading);
  }

  private effectOn(path: string): Effect {
    const effects = (this.includers.get(path) ?? []).map((includer) => this.effectOf(includer));
    return {
      overlays: new Set(effects.flatMap(({ overlays }) => [...overlays])),
      namespaces: new Set(effects.flatMap(({ namespaces }) => [...namespaces])),
      doubted: new Set(effects.flatMap(({ doubted }) => [...doubted])),
    };
  }

  /** The effect of a kustomization and of all that include it. The outermost namespace wins. */
  private effectOf(kustomization: Kustomization): Effect {
    const known = this.effects.get(kustomization);
    if (known) return known;
    const { folder, namespace } = kustomization;
    const overlays = new Set([kustomization]);
    // A kustomization that includes itself meets this entry.
    this.effects.set(kustomization, { overlays, namespaces: new Set(['']), doubted: new Set(ALL_POLICIES) });
    const above = this.includers.has(folder) ? this.effectOn(folder) : { overlays, namespaces: [''], doubted: [] };
    const effect = {
      overlays: above.overlays,
      namespaces: new Set([...above.namespaces].map((outer) => outer || namespace)),
      doubted: new Set([...above.doubted, ...this.doubtedBy(kustomization)]),
    };
    this.effects.set(kustomization, effect);
    return effect;
  }
}

function isInDoubt({ object }: Manifest, { namespaces, doubted }: Effect): boolean {
  return policiesReading(object.kind).some((policy) => namespaces.size > 1 || doubted.has(policy));
}

/** kustomize renames a Namespace, and moves any other object. */
function inNamespace(manifest: Manifest, namespace: string | undefined): Manifest {
  const { object } = manifest;
  if (!namespace || !isMap(object.metadata) || policiesReading(object.kind).length === 0) return manifest;
  const metadata = { ...object.metadata, [object.kind === 'Namespace' ? 'name' : 'namespace']: namespace };
  return { ...manifest, object: { ...object, metadata } };
}

/** The kustomizations in these folders and above them, up to the root of the repository. */
async function kustomizationsAbove(starts: readonly string[]): Promise<Kustomization[]> {
  const folders = new Set(starts);
  const found = [];
  for (const folder of folders) {
    const file = kustomizationIn(relative('', folder));
    const kustomization = file && (await readKustomization(file));
    if (kustomization) found.push(kustomization);
    if (!existsSync(join(folder, '.git'))) folders.add(dirname(folder));
  }
  return found;
}
