import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { mustRun, root, tempDir, tool } from '../../support/processes.ts';

/** A copy of manifests/ with these opt-in parts turned on, the way an admin does it: by removing a `#`. */
export function copyManifests(...parts: string[]) {
  const folder = join(tempDir(), 'manifests');
  cpSync(join(root, 'manifests'), folder, { recursive: true });
  const file = join(folder, 'kustomization.yaml');
  let text = readFileSync(file, 'utf8');
  for (const part of parts) {
    if (!text.includes(`# - ${part} `)) throw new Error(`manifests/kustomization.yaml does not offer ${part}`);
    text = text.replace(`# - ${part} `, `- ${part} `);
  }
  writeFileSync(file, text);
  return folder;
}

/** The objects that `kubectl apply -k` would send. */
export async function render(folder: string) {
  const text = await mustRun(tool('kubectl'), ['kustomize', folder]);
  return parseAllDocuments(text).map((document) => document.toJS());
}
