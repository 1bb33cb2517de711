import { InvalidArgumentError, Option } from 'commander';
import { nonEmpty, type Command } from '../options.ts';
import type { ServeOptions } from './run.ts';

export function addServeCommand(program: Command): void {
  withServerOptions(program.command('serve').description('run the admission webhook'))
    .option('--warn', 'take each mode that is enforce as warn')
    .examples(
      'paasgate serve --tls-cert-file tls.crt --tls-key-file tls.key',
      'paasgate serve --tls-cert-file tls.crt --tls-key-file tls.key --host 0.0.0.0 --config settings.yaml',
    )
    .action(async (options: ServeOptions) => (await import('./run.ts')).runServe(options));
}

/** The flags that `serve` and `controller` share. */
export function withServerOptions(command: Command): Command {
  return command
    .requiredOption('--tls-cert-file <file>', 'serving certificate, in PEM; reloaded when it changes')
    .requiredOption('--tls-key-file <file>', 'its key')
    .option('--client-ca-file <file>', 'accept only callers with a certificate from this CA')
    .option(
      '--path-secrets-dir <folder>',
      'answer only at /validate/SECRET and /mutate/SECRET, from two files',
      nonEmpty,
    )
    .option('--host <address>', 'address to listen on, for both ports', '127.0.0.1')
    .option('--port <number>', 'HTTPS port for /validate and /mutate', port, 8443)
    .option('--metrics-port <number>', 'HTTP port for /metrics, /healthz and /readyz', port, 8080)
    .addOption(
      new Option('--log-level <level>', 'debug logs every review')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    )
    .option('--shutdown-delay <seconds>', 'how long to keep answering after SIGTERM', seconds, 5)
    .policyOptions();
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(text);
}

export function seconds(text: string): number {
  if (!/^\d{1,4}(\.\d+)?s?$/.test(text)) throw new InvalidArgumentError('Give a number of seconds, such as 5 or 5s.');
  return parseFloat(text);
}
