import { Option } from 'commander';
import { namespaceName, type Command } from '../options.ts';
import type { AuditOptions } from './run.ts';

export function addAuditCommand(program: Command): void {
  program
    .command('audit')
    .description('find what breaks a rule or lacks its group in a cluster today')
    .option(
      '-n, --namespace <name...>',
      'only these namespaces (default: all that you may read)',
      (name: string, others: string[] | undefined) => [...(others ?? []), namespaceName(name)],
    )
    .option(
      '--webhook-namespace <name>',
      "the webhook's own, whose Pods it never sees",
      namespaceName,
      'paasgate-system',
    )
    .option('--warn', 'take each mode that is enforce as warn')
    .addOption(
      new Option(
        '--write-reports',
        'keep an openreports.io Report in each namespace; without this it only reads',
      ).conflicts(['namespace', 'strict', 'output']),
    )
    .outputOption('text', 'json')
    .reportOptions()
    .examples(
      'paasgate audit',
      'paasgate audit -n my-paas-ns1 my-paas-ns2',
      "paasgate audit -o json | jq -r '.dependents[].command // empty'",
    )
    .action(async (options: AuditOptions) => (await import('./run.ts')).runAudit(options));
}
