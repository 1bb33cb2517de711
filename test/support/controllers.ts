import { existsSync } from 'node:fs';
import type { Cluster } from './cluster.ts';
import { start, tool } from './processes.ts';

/** Options for a test that calls `startControllers`. The envtest archive lacks the program; conda-forge's build has it. */
export const NEEDS_CONTROLLERS = {
  skip: !process.env.CI && !existsSync(tool('kube-controller-manager')) && 'needs kube-controller-manager',
};

/** The real kube-controller-manager, with only the named controllers, such as `persistentvolume-binder-controller`. */
export async function startControllers(cluster: Cluster, names: string[], flags: string[] = []) {
  const program = start(tool('kube-controller-manager'), [
    `--kubeconfig=${cluster.kubeconfig}`,
    `--controllers=${names.join()}`,
    '--leader-elect=false',
    '--secure-port=0',
    '--kube-api-qps=1000',
    '--kube-api-burst=2000',
    `--flex-volume-plugin-dir=${cluster.dir}/flex`,
    ...flags,
  ]);
  await program.until(() =>
    names.every((name) => program.output.stderr.includes(`"Started controller" controller="${name}"`)),
  );
  return program;
}
