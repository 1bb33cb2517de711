#!/usr/bin/env node
import { CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { InputError, messageOf } from '../common/errors.ts';
import { printable } from '../common/text.ts';
import { addAuditCommand } from './audit/command.ts';
import { addCheckCommand } from './check/command.ts';
import { addControllerCommand } from './controller/command.ts';
import { addNodeAgeCommand } from './node-age/command.ts';
import { Command } from './options.ts';
import { addServeCommand } from './serve/command.ts';
import { addTreeCommand } from './tree/command.ts';

const program = new Command('paasgate')
  .description('Admission webhook for Paas tenancy and volume ownership, with a tool that restores Node ages.')
  .version(manifest.version)
  .examples(
    'paasgate serve --tls-cert-file tls.crt --tls-key-file tls.key',
    'paasgate check -f manifests/',
    'paasgate audit',
    'paasgate node-age list',
  )
  .showHelpAfterError('Add --help to see the flags and examples.')
  .exitOverride();

addServeCommand(program);
addControllerCommand(program);
addCheckCommand(program);
addAuditCommand(program);
addTreeCommand(program);
addNodeAgeCommand(program);

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') process.exitCode = report(error);
});

program.parseAsync().catch((error: unknown) => {
  process.exitCode = report(error);
});

function report(error: unknown): number {
  // Commander has printed its own message, the help or the version.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  console.error(`paasgate: ${messageOf(error).split('\n').map(printable).join('\n')}`);
  return error instanceof InputError ? 2 : 1;
}
