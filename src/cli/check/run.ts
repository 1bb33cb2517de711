import { check, type CheckReport } from '../../report/check/check.ts';
import { type Input, readInput, type Sources } from '../../report/check/input.ts';
import { type CheckSnapshot, noCluster } from '../../report/check/applied.ts';
import { InputError } from '../../common/errors.ts';
import { printable } from '../../common/text.ts';
import type { Settings } from '../../policy/settings.ts';
import { clusterFlagIn, type ReportOptions } from '../options.ts';
import { withImageUsers } from '../image-lookups.ts';
import { readSettings } from '../settings-file.ts';
import { describePlace, hasFailed } from '../findings.ts';
import { formatAnnotations, formatReport } from './report.ts';

export interface CheckOptions extends ReportOptions, Sources {
  verbose?: boolean;
  cluster?: boolean;
  output: 'text' | 'json' | 'github';
}

interface Material {
  input: Input;
  readFacts: () => CheckSnapshot | Promise<CheckSnapshot>;
}

const FORMATS = {
  text: formatReport,
  json: (report: CheckReport) => JSON.stringify(report, null, 2),
  github: formatAnnotations,
};

export async function runCheck(options: CheckOptions): Promise<void> {
  if (!options.filename && !options.kustomize) throw new InputError('say what to check, with -f PATH or -k DIR');
  const settings = await readSettings(options.config);
  const { input, readFacts } = await (options.cluster ? withCluster : filesAlone)(options, settings);
  const report = await withImageUsers(options, settings.fsGroup, async (imageUser) =>
    check(input, { ...(await readFacts()), imageUser }, settings),
  );
  for (const error of report.errors) console.error(printable(`paasgate: ${describePlace(error)}${error.message}`));
  console.log(FORMATS[options.output](report, options));
  if (report.errors.length > 0) process.exitCode = 2;
  else if (hasFailed(report.findings, options.strict)) process.exitCode = 1;
}

async function filesAlone(options: CheckOptions): Promise<Material> {
  const flag = clusterFlagIn(options);
  if (flag) throw new InputError(`${flag} and the other flags that choose a cluster need --cluster`);
  return { input: await readInput(options), readFacts: () => noCluster(Date.now()) };
}

async function withCluster(options: CheckOptions, settings: Settings): Promise<Material> {
  const [{ connect }, { readCluster }] = await Promise.all([
    import('../connect.ts'),
    import('../../report/check/cluster.ts'),
  ]);
  const { client, namespace } = connect(options);
  const input = await readInput({ ...options, namespace: options.namespace ?? namespace });
  return { input, readFacts: () => readCluster(client, input.entries, settings) };
}
