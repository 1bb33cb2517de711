import type { ClusterChoice } from '../../kube/credentials.ts';
import { type Ages, formatAges, formatConfigMap } from '../../node-age/ages.ts';
import type { StoreChoice } from '../../node-age/node-store.ts';
import { RecordError } from '../../node-age/record.ts';
import { currentTime, formatAge, formatTime, parseCalendarTime } from '../../node-age/time.ts';
import { describeRefusals, formatTable, type Refusal } from './report.ts';

export interface ReadFlags extends ClusterChoice, StoreChoice {
  output: string;
  fromEtcd: boolean;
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

export async function save(flags: ReadFlags): Promise<void> {
  const { ages, refusals } = await read(flags);
  // A file that lacks a Node would be found out only after the re-image.
  if (refusals.length > 0) throw new Error(describeRefusals(refusals));
  if (ages.size === 0) throw new Error('the cluster has no Nodes, so there is nothing to save');
  if (flags.output === 'json') {
    console.log(JSON.stringify(Object.fromEntries([...ages].map(([name, time]) => [name, formatTime(time)])), null, 2));
  } else {
    console.log((flags.output === 'configmap' ? formatConfigMap(ages) : formatAges(ages)).trimEnd());
  }
}

function read(flags: ReadFlags): Promise<Reading> {
  return flags.fromEtcd ? readFromEtcd(flags) : readFromApiServer(flags);
}

async function readFromEtcd(choice: StoreChoice): Promise<Reading> {
  const { NodeStore } = await import('../../node-age/node-store.ts');
  return NodeStore.use(choice, async (store) => {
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

async function readFromApiServer(choice: ClusterChoice): Promise<Reading> {
  const { connect } = await import('../connect.ts');
  const headers = { accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json' };
  const pages = connect(choice).client.pages<{ metadata: { name: string; creationTimestamp: string } }>(
    '/api/v1/nodes',
    {
      headers,
    },
  );
  const ages: Ages = new Map();
  for await (const { items } of pages) {
    // Without Nodes, the API server sends null.
    for (const { metadata } of Array.isArray(items) ? items : []) {
      ages.set(metadata.name, parseCalendarTime(metadata.creationTimestamp));
    }
  }
  return { ages, refusals: [] };
}
