import { check, type CheckReport } from '../../report/check/check.ts';
import { readInput, type Sources } from '../../report/check/input.ts';
import { noCluster } from '../../report/check/applied.ts';
import type { ClusterChoice } from '../../kube/credentials.ts';
import { InputError } from '../../common/errors.ts';
import { printable } from '../../common/text.ts';
import type { Settings } from '../../policy/settings.ts';
import { clusterFlagIn } from '../options.ts';
import { readSettings } from '../settings-file.ts';
import { describePlace, hasFailed } from '../findings.ts';
import { formatAnnotations, formatReport } from './report.ts';

export interface CheckOptions extends ClusterChoice, Sources {
  verbose?: boolean;
  cluster?: boolean;
  strict?: boolean;
  config?: string;
  output: 'text' | 'json' | 'github';
}

const FORMATS = {
  text: formatReport,
  json: (report: CheckReport) => JSON.stringify(report, null, 2),
  github: formatAnnotations,
};

export async function runCheck(options: CheckOptions): Promise<void> {
  if (!options.filename && !options.kustomize) throw new InputError('say what to check, with -f PATH or -k DIR');
  const settings = await readSettings(options.config);
  const report = await (options.cluster ? checkOnCluster : checkFiles)(options, settings);
  for (const error of report.errors) console.error(printable(`paasgate: ${describePlace(error)}${error.message}`));
  console.log(FORMATS[options.output](report, options));
  if (report.errors.length > 0) process.exitCode = 2;
  else if (hasFailed(report.findings, options.strict)) process.exitCode = 1;
}

async function checkFiles(options: CheckOptions, settings: Settings): Promise<CheckReport> {
  const flag = clusterFlagIn(options);
  if (flag) throw new InputError(`${flag} and the other flags that choose a cluster need --cluster`);
  return check(await readInput(options), noCluster(Date.now()), settings);
}

async function checkOnCluster(options: CheckOptions, settings: Settings): Promise<CheckReport> {
  const [{ connect }, { readCluster }] = await Promise.all([
    import('../connect.ts'),
    import('../../report/check/cluster.ts'),
  ]);
  const { client, namespace } = connect(options);
  const input = await readInput({ ...options, namespace: options.namespace ?? namespace });
  return check(input, await readCluster(client, input.entries, settings), settings);
}
