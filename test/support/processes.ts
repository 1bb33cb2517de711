// Programs, ports and folders that a test owns. Whatever is left is removed when the test process exits.
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const tool = (name: string) => join(root, '.tools/bin', name);

const LOG_LIMIT = 4_000_000;
const children = new Set<ReturnType<typeof spawn>>();
const folders: string[] = [];
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});
process.on('SIGINT', () => process.exit(130));
process.on('SIGTERM', () => process.exit(143));

export function tempDir() {
  const folder = mkdtempSync(join(tmpdir(), 'paasgate-'));
  folders.push(folder);
  return folder;
}

const BLOCK_SIZE = 100;

/** Listens on the port until the process exits, or returns undefined if it is taken. */
async function occupy(port: number) {
  const server = createServer().listen(port, '127.0.0.1').unref();
  return once(server, 'listening').then(
    () => server,
    () => undefined,
  );
}

/**
 * A program listens only some time after its port is picked. So a process reserves a block by holding its first port,
 * and hands out each of the others once. All lie below the range that the kernel gives to outgoing connections.
 */
async function* reservedPorts() {
  for (;;) {
    const first = BLOCK_SIZE * randomInt(100, 320);
    if (!(await occupy(first))) continue;
    for (let port = first + 1; port < first + BLOCK_SIZE; port++) {
      const probe = await occupy(port);
      if (probe) yield once(probe.close(), 'close').then(() => port);
    }
  }
}

const ports = reservedPorts();
export const freePort = async () => (await ports.next()).value as number;

export interface SpawnOptions {
  input?: string | Buffer;
  env?: Record<string, string | undefined>;
  cwd?: string;
}

/** Tests trade memory and durability for time. Benchmarks run Kubernetes as it ships. */
export const isTest = process.env.TAP === '1';
export const goEnv = isTest ? { GOGC: '400' } : {};

const emptyHome = tempDir();

/** Starts a program that inherits no kubeconfig, etcd settings or Node flags. */
export function start(command: string, args: string[], { input, env, cwd }: SpawnOptions = {}) {
  // tap slips its own loader into every child's NODE_OPTIONS. Users run without it, and it slows each start.
  const child = spawn('/usr/bin/env', [`NODE_OPTIONS=${env?.NODE_OPTIONS ?? ''}`, command, ...args], {
    cwd: cwd ?? root,
    env: { PATH: process.env.PATH, HOME: emptyHome, ...env },
  });
  children.add(child);
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
      if (output[stream].length > 2 * LOG_LIMIT) output[stream] = output[stream].slice(-LOG_LIMIT);
    });
  }
  child.stdin.on('error', () => {}).end(input);
  const exited = once(child, 'close').then(([code]) => {
    children.delete(child);
    return { code: code as number | null, ...output };
  });
  return {
    child,
    output,
    exited,
    stop(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      return exited;
    },
    /** Waits for `check` to pass, and fails with the program's log if it dies or takes too long. */
    async until(check: () => unknown, timeoutMs = 90_000) {
      const dead = () => child.exitCode !== null || child.signalCode !== null;
      const failure = await eventually(() => dead() || check(), timeoutMs).then(() => dead() && 'exited', String);
      if (failure) throw new Error(`${command}: ${failure}\n${output.stderr.slice(-3000)}`);
    },
  };
}

/** Runs a program to its end. */
export const run = (command: string, args: string[], options?: SpawnOptions) => start(command, args, options).exited;

/** Like `run`, but returns standard output and throws on failure. */
export async function mustRun(command: string, args: string[], options?: SpawnOptions) {
  const { code, stdout, stderr } = await run(command, args, options);
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} exited with ${code}: ${stderr}`);
  return stdout;
}

/** Polls until `check` returns something truthy, and returns that. A throw counts as "not yet". */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 30_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  let last: unknown;
  do {
    try {
      last = await check();
      if (last) return last as NonNullable<T>;
    } catch (error) {
      last = error;
    }
    await sleep(50);
  } while (Date.now() < deadline);
  throw new Error(`still not true after ${timeoutMs} ms: ${check} (last: ${last})`);
}
