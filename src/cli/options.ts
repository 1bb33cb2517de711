import { type Command, InvalidArgumentError, Option } from 'commander';
import { isDnsLabel } from '../common/names.ts';
import type { ClusterChoice } from '../kube/credentials.ts';

/** Adds kubectl's flags for choosing a cluster. They parse to `ClusterChoice`. */
export function withClusterOptions(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'kubeconfig to use (default: $KUBECONFIG, ~/.kube/config, else in-cluster)')
    .option('--context <name>', 'kubeconfig context to use')
    .option('--as <user>', 'user to impersonate')
    .option('--as-group <group>', 'group to impersonate; may be repeated', collect);
}

/** The first of those flags that was given, as the user wrote it. */
export function clusterFlagIn({ kubeconfig, context, as, asGroup }: ClusterChoice): string | undefined {
  const flags = { '--kubeconfig': kubeconfig, '--context': context, '--as': as, '--as-group': asGroup };
  return Object.entries(flags).find(([, value]) => value)?.[0];
}

/** For a flag that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, nonEmpty(value)];
}

/** `-o`, whose first format is the default. */
export function outputOption(...formats: [string, ...string[]]): Option {
  return new Option('-o, --output <format>', 'output format').choices(formats).default(formats[0]);
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}

export function withSettingsOption(command: Command): Command {
  return command.option('--config <file>', 'policy settings, in YAML');
}

export function withStrictOption(command: Command): Command {
  return command.option('--strict', 'also fail on what could not be checked');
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
