// `node-age list` and `node-age save`.
import { InputError, messageOf } from '../../common/errors.ts';
import { count, printable } from '../../common/text.ts';
import type { Client } from '../../kube/client.ts';
import type { ClusterChoice } from '../../kube/credentials.ts';
import { type Ages, type Format, FORMATS, oldestOf } from '../../node-age/ages.ts';
import type { StoreChoice } from '../../node-age/node-store.ts';
import { RecordError } from '../../node-age/record.ts';
import { SavedFile } from '../../node-age/saved-file.ts';
import { currentTime, formatAge, formatTime } from '../../node-age/time.ts';
import { listAges, readConfigMap, THE_CONFIG_MAP, updateConfigMap } from './api.ts';
import { describeRefusals, formatTable, type Refusal } from './report.ts';

export interface ReadFlags extends ClusterChoice, StoreChoice {
  output: string;
  fromEtcd: boolean;
}

export interface SaveFlags extends ReadFlags {
  output: Format;
  filename?: string;
  apply?: boolean;
  prune?: boolean;
}

interface Reading {
  ages: Ages;
  refusals: Refusal[];
}

export async function list(flags: ReadFlags): Promise<void> {
  const { ages, refusals } = await read(flags);
  const now = currentTime();
  const nodes = [...ages].map(([name, time]) => ({ name, created: formatTime(time), age: formatAge(now - time) }));
  if (flags.output === 'json') console.log(JSON.stringify({ nodes }, null, 2));
  else if (nodes.length > 0) console.log(formatTable(['NAME', 'CREATED', 'AGE'], nodes.map(Object.values<string>)));
  else if (refusals.length === 0) console.error('The cluster has no Nodes.');
  if (refusals.length > 0) throw new Error(describeRefusals(refusals));
}

export async function save(flags: SaveFlags): Promise<void> {
  const { filename, output } = flags;
  const file = filename && filename !== '-' ? await SavedFile.open(filename, currentTime()) : undefined;
  const client = flags.apply || output === 'configmap' ? await connectForConfigMap(flags) : undefined;
  const { ages: current, refusals } = await read(flags, client);
  // A file that lacks a Node would be found out only after the re-image.
  if (refusals.length > 0) throw new Error(describeRefusals(refusals));
  if (current.size === 0) throw new Error('the cluster has no Nodes, so there is nothing to save');

  const merge = (inConfigMap?: Ages): Ages => {
    const all = oldestOf(inConfigMap, file?.ages, current);
    return flags.prune ? new Map([...all].filter(([name]) => current.has(name))) : all;
  };
  const isApplied = client && flags.apply;
  const ages = isApplied ? await updateConfigMap(client, merge) : merge(client && (await readConfigMap(client)).ages);
  if (isApplied) reportSaved(THE_CONFIG_MAP, ages, current);
  if (file) {
    await file.write(ages, output);
    reportSaved(filename ?? '', ages, current);
  } else if (!isApplied) {
    process.stdout.write(FORMATS[output](ages));
  }
}

function reportSaved(place: string, saved: Ages, current: Ages): void {
  const older = [...current].filter(([name, time]) => saved.get(name) !== time).length;
  const parts = [`Saved ${count(saved.size, 'Node')} to ${printable(place)}`];
  if (older > 0) parts.push(`${older} with an older time than in the cluster`);
  if (saved.size > current.size) parts.push(`${saved.size - current.size} not in the cluster now`);
  console.error(`${parts.join('; ')}.`);
}

async function connectTo(choice: ClusterChoice): Promise<Client> {
  return (await import('../connect.ts')).connect(choice).client;
}

function connectForConfigMap(choice: ClusterChoice): Promise<Client> {
  return connectTo(choice).catch((error: unknown) => {
    throw new InputError(`${messageOf(error)}\nThe API server is needed, to keep the ages that the ConfigMap holds.`);
  });
}

async function read(flags: ReadFlags, client?: Client): Promise<Reading> {
  if (!flags.fromEtcd) return { ages: await listAges(client ?? (await connectTo(flags))), refusals: [] };
  const { NodeStore } = await import('../../node-age/node-store.ts');
  return NodeStore.use(flags, async (store) => {
    const { ages, refusals }: Reading = { ages: new Map(), refusals: [] };
    for await (const node of store.list()) {
      try {
        ages.set(node.name, node.open().created);
      } catch (error) {
        if (!(error instanceof RecordError)) throw error;
        refusals.push({ name: node.name, cause: error.message });
      }
    }
    return { ages, refusals };
  });
}
