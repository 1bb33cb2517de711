import type { Command } from 'commander';
import { examples, outputOption, withClusterOptions } from '../options.ts';
import type { TreeOptions } from './run.ts';

export function addTreeCommand(program: Command): void {
  const command = program
    .command('tree')
    .description('draw the namespaces of each Paas, and where they come from')
    .argument('[paas]', 'only this Paas')
    .addOption(outputOption('text', 'json'));
  withClusterOptions(command)
    .addHelpText('after', examples('paasgate tree', 'paasgate tree my-paas -o json'))
    .action(async (paas: string | undefined, options: TreeOptions) =>
      (await import('./run.ts')).runTree(paas, options),
    );
}
