import { Option } from 'commander';
import { DEFAULT_DISTRO, DEFAULT_ENDPOINT, DEFAULT_PREFIX, PRESETS } from '../../node-age/presets.ts';
import { clusterFlagIn, collect, nonEmpty, type Command } from '../options.ts';
import type { ReadFlags, SaveFlags } from './read.ts';
import type { RestoreFlags, WriteFlags } from './write.ts';

export function addNodeAgeCommand(program: Command): void {
  const nodeAge = program.command('node-age').description('Read and change the ages of Nodes, in etcd');

  withEtcdOptions(nodeAge.command('list').clusterOptions().outputOption('table', 'json'))
    .description('Show the creation time and age of each Node; through the API server, unless given etcd flags')
    .examples('paasgate node-age list', 'sudo paasgate node-age list --distro k3s -o json')
    .action(async (_, command: Command) => {
      await (await import('./read.ts')).list(readFlags(command)).finally(exitOnceFlushed);
    });

  withEtcdOptions(withWriteOptions(nodeAge.command('set')))
    .description('Change the creation time of one Node')
    .argument('<node>', 'name of the Node')
    .argument('<time>', 'RFC 3339, a date (UTC), Unix seconds, or an age such as 550d')
    .examples(
      'sudo paasgate node-age set worker-1 2021-03-12T21:48:27Z',
      'sudo paasgate node-age set worker-1 550d --distro rke2 --dry-run',
    )
    .action(async (node: string, time: string, flags: WriteFlags) => {
      await (await import('./write.ts')).set(node, time, flags).finally(exitOnceFlushed);
    });

  withEtcdOptions(nodeAge.command('save').clusterOptions().outputOption('yaml', 'json', 'configmap'))
    .description('Save the ages, before re-imaging; through the API server, unless given etcd flags')
    .option('-f, --filename <file>', 'save to this file, and keep the older times in it (default: print)', nonEmpty)
    .option('--apply', "save to the Job's ConfigMap, and keep the older times in it")
    .option('--prune', 'forget the saved Nodes that are not in the cluster now')
    .examples(
      'paasgate node-age save -f ages.yaml',
      'paasgate node-age save --apply',
      'paasgate node-age save -o configmap | kubectl apply --server-side -f -',
    )
    .action(async (_, command: Command) => {
      await (await import('./read.ts')).save(readFlags(command) as SaveFlags).finally(exitOnceFlushed);
    });

  const restore = nodeAge
    .command('restore')
    .description('Give Nodes the creation times in a file')
    .requiredOption(
      '-f, --filename <file>',
      'an ages file, or Nodes as kubectl prints them; - for standard input',
      collect,
    )
    .option('--node <name...>', 'restore only these Nodes of the file')
    .option('--ignore-not-found', 'do not fail on Nodes of the file that are not in the cluster')
    .option('--watch', 'keep running, and restore each Node once it has rejoined and is Ready');
  withEtcdOptions(withWriteOptions(restore))
    .examples(
      'sudo paasgate node-age restore -f ages.yaml',
      'sudo paasgate node-age restore -f nodes.json --node worker-1 worker-2 --dry-run',
      'sudo paasgate node-age restore -f ages.yaml --watch --yes --undo-file /var/lib/paasgate/',
    )
    .action(async (flags: RestoreFlags) => {
      await (await import('./write.ts')).restore(flags).finally(exitOnceFlushed);
    });
}

/** gRPC cannot abandon a TLS handshake, so an endpoint that never answers would keep the process alive. */
function exitOnceFlushed(): void {
  setImmediate(() => process.stdout.write('', () => process.stderr.write('', () => process.exit())));
}

/** The flags of `set` and `restore`. They write to etcd, and use the cluster's flags only to leave Events. */
function withWriteOptions(command: Command): Command {
  return command
    .clusterOptions()
    .option('-y, --yes', 'write without asking')
    .option('--dry-run', 'show the old and new times, and stop')
    .option('--undo-file <path>', 'file or folder for the previous times; an existing file is kept', '.')
    .outputOption('table', 'json');
}

function etcdOptions(): Option[] {
  const endpoints = `etcd's addresses, separated by commas, or unix://PATH (default: ${DEFAULT_ENDPOINT})`;
  return [
    new Option('--distro <name>', `where etcd and its certificates are (default: ${DEFAULT_DISTRO})`).choices(
      Object.keys(PRESETS),
    ),
    new Option('--endpoints <urls>', endpoints).env('ETCDCTL_ENDPOINTS'),
    new Option('--cacert <file>', "CA of etcd's certificate").env('ETCDCTL_CACERT'),
    new Option('--cert <file>', 'client certificate').env('ETCDCTL_CERT'),
    new Option('--key <file>', 'key of the client certificate').env('ETCDCTL_KEY'),
    new Option('--prefix <path>', `the API server's --etcd-prefix (default: ${DEFAULT_PREFIX})`),
    new Option('--encryption-config <file>', "the API server's --encryption-provider-config, if it covers Nodes"),
  ];
}

function withEtcdOptions(command: Command): Command {
  for (const option of etcdOptions()) command.addOption(option.helpGroup('etcd:'));
  return command;
}

/** Flags choose between etcd and the API server; without any, the ETCDCTL_ variables do. */
function readFlags(command: Command): ReadFlags {
  const flags = command.opts<ReadFlags>();
  const given = etcdOptions().filter((option) => command.getOptionValue(option.attributeName()));
  const clusterFlag = clusterFlagIn(flags);
  if (!clusterFlag) return { ...flags, fromEtcd: given.length > 0 };
  const typed = given.find((option) => command.getOptionValueSource(option.attributeName()) === 'cli');
  if (typed) command.error(`error: --${typed.name()} is for etcd, ${clusterFlag} for the API server; choose one`);
  return { ...flags, fromEtcd: false };
}
