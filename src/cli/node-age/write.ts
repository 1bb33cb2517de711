// `node-age set` and `node-age restore`.
import { InputError, messageOf } from '../../common/errors.ts';
import { count, printable, quote } from '../../common/text.ts';
import type { ClusterChoice } from '../../kube/credentials.ts';
import { readAgesFiles } from '../../node-age/ages-file.ts';
import { type Ages, checkNodeName, formatAges } from '../../node-age/ages.ts';
import { NodeStore, type StoreChoice } from '../../node-age/node-store.ts';
import { apply, isChanged, isPlanned, plan, previousAges, type Step } from '../../node-age/restore.ts';
import { currentTime, parseTime } from '../../node-age/time.ts';
import { UndoFile } from '../../node-age/undo-file.ts';
import { RestoreWatch } from '../../node-age/watch.ts';
import { NodeEvents } from './events.ts';
import {
  describeFailures,
  describeRefusals,
  describeStep,
  formatPlan,
  listNames,
  summarize,
  toJson,
} from './report.ts';
import { confirm, withProgress } from './terminal.ts';

export interface WriteFlags extends StoreChoice, ClusterChoice {
  output: string;
  undoFile: string;
  yes?: boolean;
  dryRun?: boolean;
  watch?: boolean;
  ignoreNotFound?: boolean;
}

export interface RestoreFlags extends WriteFlags {
  filename: string[];
  node?: string[];
}

export async function set(name: string, time: string, flags: WriteFlags): Promise<void> {
  checkNodeName(name);
  await write(new Map([[name, parseTime(time, currentTime())]]), flags);
}

export async function restore(flags: RestoreFlags): Promise<void> {
  const ages = await readAgesFiles(flags.filename, currentTime());
  const picked = new Set(flags.node?.flatMap((names) => names.split(',')) ?? ages.keys());
  for (const name of picked) {
    if (!ages.has(name)) throw new InputError(`--node ${quote(name)} is not in ${flags.filename.join(' or ')}`);
  }
  await write(new Map([...ages].filter(([name]) => picked.has(name))), flags);
}

function write(ages: Ages, flags: WriteFlags): Promise<void> {
  const events = new NodeEvents(flags);
  return NodeStore.use(flags, async (store) => {
    const steps = await withProgress('Reading Nodes', (progress) => plan(store, ages, progress));
    showPlan(steps, flags);
    const refusals = steps.filter(({ status }) => status === 'refused');
    if (refusals.length > 0) {
      printJson(steps, flags);
      throw new Error(`${describeRefusals(refusals)}\nNothing was written.`);
    }
    if (flags.dryRun) {
      finish(steps, flags);
      return;
    }
    await getConsent(steps, flags);
    await (flags.watch ? watch(store, ages, flags, events) : writeOnce(store, steps, flags, events));
  });
}

function showPlan(steps: Step[], flags: WriteFlags): void {
  console[flags.output === 'json' ? 'error' : 'log'](formatPlan(steps));
  const notReady = steps.filter((step) => isPlanned(step) && !step.ready);
  if (notReady.length === 0 || flags.watch) return;
  console.error(
    `Warning: not Ready: ${listNames(notReady)}. A backdated Node loses its start-up allowance: it is marked ` +
      'NotReady at once if it has posted no status yet, and cluster-autoscaler may remove it. restore --watch waits.',
  );
}

async function getConsent(steps: Step[], { yes, watch }: WriteFlags): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) {
    throw new InputError('there is no terminal to ask on, so nothing was written; pass --yes or --dry-run');
  }
  const planned = steps.filter(isPlanned).length;
  if (planned === 0 && !watch) return;
  const question = watch
    ? `Write to etcd for ${count(steps.length, 'Node')}, now and whenever one rejoins?`
    : `Write ${count(planned, 'Node')} to etcd?`;
  if (!(await confirm(question))) throw new Error('not confirmed, so nothing was written');
}

async function writeOnce(store: NodeStore, steps: Step[], flags: WriteFlags, events: NodeEvents): Promise<void> {
  const undoPath = steps.some(isPlanned)
    ? await saveUndo(await UndoFile.prepare(flags.undoFile), previousAges(steps))
    : undefined;
  const done = await withProgress('Writing Nodes', (progress) => apply(store, steps, progress)).catch(
    (error: unknown) => {
      throw new Error(`${messageOf(error)}\nSome Nodes may have their new time. Run again to do the rest.`);
    },
  );
  await events.record(done.filter(isChanged));
  finish(done, flags, undoPath);
}

async function watch(store: NodeStore, ages: Ages, flags: WriteFlags, events: NodeEvents): Promise<void> {
  const undoFile = await UndoFile.prepare(flags.undoFile);
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, stop.abort.bind(stop));
  console.error(`Watching ${count(ages.size, 'Node')}. Stop with Ctrl-C.`);
  await new RestoreWatch(store, ages, {
    saveUndo: (previous) => saveUndo(undoFile, previous),
    report(step) {
      console.log(flags.output === 'json' ? JSON.stringify(toJson(step)) : describeStep(step));
    },
    // A slow API server must not hold up the next Node.
    changed: (changes) => void events.record(changes),
    retrying(error) {
      console.error(`Trying again after: ${messageOf(error).split('\n').map(printable).join('; ')}`);
    },
  }).run(stop.signal);
}

/** The times go to the log too, since a Job's log is easier to reach than its host. */
async function saveUndo(file: UndoFile, previous: Ages): Promise<string> {
  const path = await file.save(previous);
  console.error(`Saved the previous times to ${printable(path)}; restore that file to undo:`);
  console.error(formatAges(previous, '  ').trimEnd());
  return path;
}

function printJson(steps: Step[], flags: WriteFlags, undoFile?: string): void {
  if (flags.output === 'json') console.log(JSON.stringify({ undoFile, nodes: steps.map(toJson) }, null, 2));
}

function finish(steps: Step[], flags: WriteFlags, undoPath?: string): void {
  printJson(steps, flags, undoPath);
  console.error(summarize(steps, flags.dryRun ? 'planned' : 'changed'));
  // With --watch, a missing Node is expected to join later.
  const mayBeAway = flags.watch || flags.ignoreNotFound;
  const failures = describeFailures(steps.filter(({ status }) => !(mayBeAway && status === 'missing')));
  if (failures) throw new Error(failures);
}
