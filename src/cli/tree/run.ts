import { treesOf } from '../../report/tree.ts';
import type { ClusterChoice } from '../../kube/credentials.ts';
import { nearest } from '../../common/nearest.ts';
import { quote } from '../../common/text.ts';
import { Snapshot } from '../../report/snapshot.ts';
import { connect } from '../connect.ts';
import { drawTree } from './draw.ts';

export interface TreeOptions extends ClusterChoice {
  output: 'text' | 'json';
}

export async function runTree(name: string | undefined, options: TreeOptions): Promise<void> {
  const { client, namespace } = connect(options);
  const snapshot = new Snapshot(client, [name ?? namespace]);
  await snapshot.readTenancy();
  const { inventory, coverage } = snapshot;
  for (const gap of coverage.gaps) console.error(`paasgate: ${gap}`);
  const all = inventory.stores.paas.values();
  const chosen = all.filter((paas) => paas.name === (name ?? paas.name));
  if (chosen.length === 0) {
    const maySee = coverage.sees('paas', name);
    if (name !== undefined)
      throw new Error(maySee ? describeAbsent(name, all) : `you may not read Paas ${quote(name)}`);
    if (!maySee) throw new Error('name your own Paas: paasgate tree PAAS');
    console.error('paasgate: the cluster has no Paas');
  }
  const trees = treesOf(chosen, snapshot);
  if (options.output === 'json') console.log(JSON.stringify({ trees, gaps: coverage.gaps }, null, 2));
  else if (trees.length > 0) console.log(trees.map(drawTree).join('\n\n'));
}

function describeAbsent(name: string, all: readonly { name: string }[]): string {
  const names = all.map((paas) => paas.name);
  const guess = nearest(name, names);
  return `the cluster has no Paas ${quote(name)}${guess ? `; did you mean ${quote(guess)}?` : ''}`;
}
