import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { offline } from './cli.ts';
import type { Cluster } from './cluster.ts';
import { mustRun, root, run, tool } from './processes.ts';

export const CHART = join(root, 'manifests/chart');
export const HELM = process.env.PAASGATE_HELM ?? tool('helm');

/** What `helm template` prints. It reads no cluster. */
export const helmTemplate = (values: object | string, namespace = 'paasgate-system') =>
  mustRun(HELM, ['template', 'paasgate', CHART, `--namespace=${namespace}`, '--kube-version=1.34.0', '--values=-'], {
    input: typeof values === 'string' ? values : JSON.stringify(values),
  });

export const renderChart = async (values: object | string, namespace?: string) =>
  loadAll(await helmTemplate(values, namespace)).filter(Boolean);

export const helm = ({ kubeconfig }: Pick<Cluster, 'kubeconfig'>, args: string[], input?: string) =>
  run(HELM, args, { env: { KUBECONFIG: kubeconfig }, input });

/** Installs or upgrades the release, with these values alone. Its settings name no public registry. */
export function helmUpgrade(cluster: Pick<Cluster, 'kubeconfig'>, namespace: string, values = {}, ...flags: string[]) {
  const args = ['upgrade', '--install', 'paasgate', CHART, `--namespace=${namespace}`, '--create-namespace'];
  return helm(
    cluster,
    [...args, '--values=-', ...flags],
    JSON.stringify({ ...values, settings: offline(values.settings) }),
  );
}
