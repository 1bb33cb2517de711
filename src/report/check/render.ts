import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { causeOf } from '../../common/read-text.ts';
import { kustomizationIn } from '../files/kustomization.ts';
import { type Manifest, manifestsIn, MAX_FILE_MIB, type Unreadable } from '../files/read.ts';

const RENDERERS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;

/** The objects that a kustomization renders to. Their place is its file. */
export async function renderManifests(folder: string): Promise<Iterable<Manifest | Unreadable>> {
  const file = kustomizationIn(folder);
  if (!file) return [{ file: folder, message: '-k needs a folder with a kustomization.yaml; for other paths use -f' }];
  for (const [program, verb] of RENDERERS) {
    try {
      const { stdout } = await promisify(execFile)(program, [verb, resolve(folder)], {
        maxBuffer: MAX_FILE_MIB * 2 ** 20,
      });
      return stdout.trim() ? manifestsIn(file, stdout, false) : [{ file, message: 'it renders to no object' }];
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') continue;
      return [{ file, message: `${program} ${verb} failed: ${explain(error)}` }];
    }
  }
  return [{ file, message: '-k needs kustomize or kubectl, and neither is in PATH' }];
}

function explain(error: unknown): string {
  const { code, signal, stderr = '' } = error as { code?: string | number; signal?: string; stderr?: string };
  if (code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') return `its output is larger than the limit of ${MAX_FILE_MIB} MiB`;
  // Its warnings about deprecated fields start with "#".
  const said = stderr.replace(/^#.*/gm, '').replace(/\s+/g, ' ').trim();
  if (said) return said.replace(/^error: /i, '');
  return signal ?? (typeof code === 'number' ? `exit status ${code}` : causeOf(error));
}
