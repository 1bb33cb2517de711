import { join } from 'node:path';
import { root, type SpawnOptions, start } from './processes.ts';

/** The built command, as users get it. */
export const bin = join(root, 'dist/paasgate.js');

export const startPaasgate = (args: string[], options?: SpawnOptions) =>
  start(process.execPath, [bin, ...args], options);

export const paasgate = (args: string[], options?: SpawnOptions) => startPaasgate(args, options).exited;
