import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { check } from '../../../src/report/check/check.ts';
import { readInput } from '../../../src/report/check/input.ts';
import { noCluster } from '../../../src/report/check/applied.ts';
import { withDefaults } from '../../../src/policy/settings.ts';
import { tempDir } from '../../support/processes.ts';
import { stringify } from '../../support/yaml.ts';

/** Quotes words such as `y`, which kubectl would read as true. */
export const yaml = (documents: object[]) => documents.map((document) => stringify(document)).join('---\n');

export function folderWith(files: Record<string, string | Buffer>) {
  const dir = tempDir();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

/** The report on objects, or on a file's text, without a cluster. */
export async function checked(content: object[] | string, { settings = {}, namespace = undefined } = {}) {
  const dir = folderWith({ 'all.yaml': typeof content === 'string' ? content : yaml(content) });
  return check(await readInput({ filename: [dir], namespace }), noCluster(Date.now()), withDefaults(settings));
}

/** Each finding as `severity rule name`, sorted. */
export const brief = ({ findings }) =>
  findings.map(({ severity, rule, object }) => `${severity} ${rule} ${object?.name ?? ''}`.trim()).sort();

/** A workload of this kind whose Pods are like `pod`. */
export function workload(kind: string, { metadata: { name, namespace, ...metadata }, spec: podSpec }, more = {}) {
  const labels = { ...metadata.labels, app: name };
  const isBatch = kind.endsWith('Job');
  const template = { metadata: { labels }, spec: { ...podSpec, ...(isBatch && { restartPolicy: 'Never' }) } };
  const specs = { Job: { template }, CronJob: { schedule: '@daily', jobTemplate: { spec: { template } } } };
  const spec = specs[kind] ?? { selector: { matchLabels: labels }, template };
  return {
    apiVersion: isBatch ? 'batch/v1' : 'apps/v1',
    kind,
    metadata: { name, namespace },
    spec: { ...spec, ...more },
  };
}
