import type { Command } from 'commander';
import {
  examples,
  namespaceName,
  outputOption,
  withClusterOptions,
  withSettingsOption,
  withStrictOption,
} from '../options.ts';
import type { CheckOptions } from './run.ts';

export function addCheckCommand(program: Command): void {
  const command = program
    .command('check')
    .description('say what the webhook will do with manifests, before they are applied')
    .requiredOption('-f, --filename <path...>', 'files, folders, or - for standard input')
    .option('-n, --namespace <name>', 'namespace for the manifests that have none', namespaceName)
    .option('--cluster', "judge the files on top of the cluster's objects; it only reads")
    .addOption(outputOption('text', 'json', 'github'));
  withClusterOptions(withSettingsOption(withStrictOption(command)))
    .addHelpText(
      'after',
      examples(
        'paasgate check -f manifests/',
        'helm template my-app ./chart | paasgate check -f - --namespace my-paas-ns1 --cluster',
        'paasgate check -f manifests/ -o github --strict',
      ),
    )
    .action(async (options: CheckOptions) => (await import('./run.ts')).runCheck(options));
}
