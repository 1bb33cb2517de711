import { InvalidArgumentError } from 'commander';
import type { Command } from '../options.ts';
import { seconds, withServerOptions } from '../serve/command.ts';
import type { ControllerOptions } from './run.ts';

export function addControllerCommand(program: Command): void {
  const command = program
    .command('controller')
    .description('give each Paas its namespaces, quota and access, where opr-paas does not run');
  withServerOptions(command)
    .option('--lease-duration <seconds>', 'how long the others wait for a leader that is silent', leaseSeconds, 15)
    .examples('paasgate controller --tls-cert-file tls.crt --tls-key-file tls.key --config settings.yaml')
    .action(async (options: ControllerOptions) => (await import('./run.ts')).runController(options));
}

function leaseSeconds(text: string): number {
  const value = seconds(text);
  if (value < 1 || !Number.isInteger(value)) throw new InvalidArgumentError('Give whole seconds, at least 1.');
  return value;
}
