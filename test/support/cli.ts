import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, type SpawnOptions, start } from './processes.ts';

/** The built command, as users get it. */
export const bin = join(root, 'dist/paasgate.js');

export const startPaasgate = (args: string[], options?: SpawnOptions) =>
  start(process.execPath, [bin, ...args], options);

export const paasgate = (args: string[], options?: SpawnOptions) => startPaasgate(args, options).exited;

const entryPoint = JSON.parse(/^ENTRYPOINT (.*)/m.exec(readFileSync(join(root, 'Dockerfile'), 'utf8'))![1]);

/** With the Node flags that the image has. */
export const startAsInImage = (args: string[], options?: SpawnOptions) =>
  start(process.execPath, [...entryPoint.slice(1, -1), bin, ...args], options);
