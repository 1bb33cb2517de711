import { collect, namespaceName, type Command } from '../options.ts';
import type { CheckOptions } from './run.ts';

export function addCheckCommand(program: Command): void {
  program
    .command('check')
    .description('say what the webhook will do with manifests, before they are applied')
    .option('-f, --filename <path...>', 'files, folders, or - for standard input')
    .option('-k, --kustomize <dir...>', 'kustomizations to render, with kustomize or kubectl', collect)
    .option('--exclude <glob>', 'files or folders for -f to leave out; may be repeated', collect)
    .option('-n, --namespace <name>', 'namespace for the manifests that have none', namespaceName)
    .option('--cluster', "judge the files on top of the cluster's objects; it only reads")
    .option('-v, --verbose', 'print every workload, also those that the webhook leaves alone')
    .outputOption('text', 'json', 'github')
    .reportOptions()
    .examples(
      'paasgate check -f manifests/',
      'paasgate check -k overlays/prod',
      'helm template my-app ./chart | paasgate check -f - --namespace my-paas-ns1 --cluster',
      'paasgate check -f . --exclude "*.tmpl.yaml" -o github --strict',
    )
    .action(async (options: CheckOptions) => (await import('./run.ts')).runCheck(options));
}
