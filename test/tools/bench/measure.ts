import { run, type SpawnOptions } from '../../support/processes.ts';

const PARALLEL = 16;
const REPORT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.error("usage",JSON.stringify(process.resourceUsage())))';

/** Runs Node with these arguments. With `bare`, nothing is added to the run, and only its time is known. */
export async function measureNode(
  args: string[],
  { bare = false, ...options }: SpawnOptions & { bare?: boolean } = {},
) {
  const started = performance.now();
  // The shell in between keeps this process's peak memory from being inherited.
  const { code, stdout, stderr } = await (bare
    ? run(process.execPath, args, options)
    : run('sh', ['-c', '"$@"; exit', 'sh', process.execPath, '--import', REPORT_USAGE, ...args], options));
  const seconds = (performance.now() - started) / 1000;
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(/^usage (.*)/m.exec(stderr)?.[1] ?? '{}');
  const cpu = (userCPUTime + systemCPUTime) / 1e6;
  return { code, output: stdout + stderr, seconds, cpu, MiB: Math.round(maxRSS / 1024) };
}

export async function inParallel<Item>(items: Item[], work: (item: Item) => Promise<unknown>) {
  const queue = items.values();
  const worker = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: PARALLEL }, worker));
}
