import { Command as Commander, InvalidArgumentError, Option } from 'commander';
import { isDnsLabel } from '../common/names.ts';
import type { ClusterChoice } from '../kube/credentials.ts';

export interface ReportOptions extends ClusterChoice {
  lookupImages?: boolean;
  strict?: boolean;
  config?: string;
}

/** A command, with the flags and the help that several of paasgate's share. */
export class Command extends Commander {
  override createCommand(name?: string): Command {
    return new Command(name);
  }

  /** kubectl's flags for choosing a cluster. They parse to `ClusterChoice`. */
  clusterOptions(): this {
    return this.option(
      '--kubeconfig <file>',
      'kubeconfig to use (default: $KUBECONFIG, ~/.kube/config, else in-cluster)',
    )
      .option('--context <name>', 'kubeconfig context to use')
      .option('--as <user>', 'user to impersonate')
      .option('--as-group <group>', 'group to impersonate; may be repeated', collect);
  }

  /** The flags of a command that runs the policies on a cluster. */
  policyOptions(): this {
    return this.option('--config <file>', 'policy settings, in YAML').clusterOptions();
  }

  /** The flags that `check` and `audit` share. They parse to `ReportOptions`. */
  reportOptions(): this {
    return this.option('--lookup-images', "ask the images' registries which user they start as, as the webhook does")
      .option('--strict', 'also fail on what could not be checked')
      .policyOptions();
  }

  /** `-o`, whose first format is the default. */
  outputOption(...formats: [string, ...string[]]): this {
    return this.addOption(new Option('-o, --output <format>', 'output format').choices(formats).default(formats[0]));
  }

  examples(...lines: string[]): this {
    return this.addHelpText('after', `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`);
  }
}

/** The first of the cluster's flags that was given, as the user wrote it. */
export function clusterFlagIn({ kubeconfig, context, as, asGroup }: ClusterChoice): string | undefined {
  const flags = { '--kubeconfig': kubeconfig, '--context': context, '--as': as, '--as-group': asGroup };
  return Object.entries(flags).find(([, value]) => value)?.[0];
}

/** For a flag that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, nonEmpty(value)];
}

export function namespaceName(text: string): string {
  if (!isDnsLabel(text)) throw new InvalidArgumentError('A namespace has at most 63 of a-z, 0-9 and "-".');
  return text;
}

/** For a value that has no default. An empty one usually comes from a variable that is not set. */
export function nonEmpty(text: string): string {
  if (!text) throw new InvalidArgumentError('It must not be empty.');
  return text;
}
