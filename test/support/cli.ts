import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, type SpawnOptions, start, tempDir } from './processes.ts';

/** The built command, as users get it. */
export const bin = join(root, 'dist/paasgate.js');

/** Settings that name no public registry, as the defaults do. A test may name one of its own. */
export const offline = (settings: { fsGroup?: object } = {}) => ({
  ...settings,
  fsGroup: { registries: [], ...settings.fsGroup },
});

/** The flag for a file with these settings, made offline. Each run of `serve` or with `--lookup-images` needs it. */
export function configFlag(settings?: object) {
  const file = join(tempDir(), 'settings.yaml');
  writeFileSync(file, JSON.stringify(offline(settings)));
  return `--config=${file}`;
}

export const startPaasgate = (args: string[], options?: SpawnOptions) =>
  start(process.execPath, [bin, ...args], options);

export const paasgate = (args: string[], options?: SpawnOptions) => startPaasgate(args, options).exited;

const dockerfile = readFileSync(join(root, 'Dockerfile'), 'utf8');
const entryPoint = JSON.parse(/^ENTRYPOINT (.*)/m.exec(dockerfile)![1]);
export const imageEnv = Object.fromEntries([...dockerfile.matchAll(/^ENV (\w+)=(.*)/gm)].map((line) => line.slice(1)));

/** The flags with which the image starts Node. */
export const imageFlags: string[] = entryPoint.slice(1, -1);

export const startAsInImage = (args: string[], options?: SpawnOptions, nodeFlags = imageFlags) =>
  start(process.execPath, [...nodeFlags, bin, ...args], { ...options, env: { ...imageEnv, ...options?.env } });
