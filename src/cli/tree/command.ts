import type { Command } from '../options.ts';
import type { TreeOptions } from './run.ts';

export function addTreeCommand(program: Command): void {
  program
    .command('tree')
    .description('draw the namespaces of each Paas, and where they come from')
    .argument('[paas]', 'only this Paas')
    .outputOption('text', 'json')
    .clusterOptions()
    .examples('paasgate tree', 'paasgate tree my-paas -o json')
    .action(async (paas: string | undefined, options: TreeOptions) =>
      (await import('./run.ts')).runTree(paas, options),
    );
}
