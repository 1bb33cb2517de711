import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { mustRun, root, tool } from './processes.ts';

export const CHART = join(root, 'manifests/chart');
export const HELM = process.env.PAASGATE_HELM ?? tool('helm');

/** What `helm template` prints. It reads no cluster. */
export const helmTemplate = (values: object | string, namespace = 'paasgate-system') =>
  mustRun(HELM, ['template', 'paasgate', CHART, `--namespace=${namespace}`, '--kube-version=1.34.0', '--values=-'], {
    input: typeof values === 'string' ? values : JSON.stringify(values),
  });

export const renderChart = async (values: object | string, namespace?: string) =>
  loadAll(await helmTemplate(values, namespace)).filter(Boolean);
