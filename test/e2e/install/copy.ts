import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { mustRun, root, tempDir, tool } from '../../support/processes.ts';
import { parseAll } from '../../support/yaml.ts';

/** A copy of manifests/ with these opt-in parts turned on, the way an admin does it: by removing a `#`. */
export function copyManifests(...parts: string[]) {
  const folder = join(tempDir(), 'manifests');
  cpSync(join(root, 'manifests'), folder, { recursive: true });
  for (const part of parts) {
    const file = join(folder, dirname(part), 'kustomization.yaml');
    const text = readFileSync(file, 'utf8');
    const line = `- ${basename(part)} `;
    if (!text.includes(`# ${line}`)) throw new Error(`${file} does not offer ${part}`);
    writeFileSync(file, text.replace(`# ${line}`, line));
  }
  return folder;
}

/** The objects that `kubectl apply -k` would send. */
export async function render(folder: string) {
  const text = await mustRun(tool('kubectl'), ['kustomize', folder]);
  return parseAll(text);
}

/** An overlay of a user's own, with these files in it. It reaches a copy of manifests/ as `../manifests`. */
export function overlay(kustomization: object, files: Record<string, string> = {}) {
  const folder = join(dirname(copyManifests()), 'overlay');
  mkdirSync(folder);
  for (const [name, text] of Object.entries({ ...files, 'kustomization.yaml': JSON.stringify(kustomization) })) {
    writeFileSync(join(folder, name), text);
  }
  return folder;
}
