import { notStrictEqual } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { configMapIn, createTeam, podIn, registerLender, tryCreate } from '../../../e2e/quota/support.ts';
import type { Cluster } from '../../../support/cluster.ts';
import { type Controller, controllerKubeconfig } from '../../../support/controller.ts';
import { freePort } from '../../../support/processes.ts';
import { startReplicas } from '../../../support/replicas.ts';
import { create, manifest } from '../../../support/webhook.ts';
import { goal, table } from '../webhook/report.ts';

const NAMESPACES = 12;
const SECONDS = 8;
const probe = manifest('with-controller/deployment.yaml')[0].spec.template.spec.containers[0].readinessProbe;
/** The longest that a kubelet takes to find a Pod unready. */
const UNREADY_MS = 1000 * (probe.periodSeconds * probe.failureThreshold + probe.timeoutSeconds);

const CASES = {
  'both hung, 4 namespaces wait': { hung: 2, waiting: 4, isProbed: false },
  'both hung, 12 wait': { hung: 2, waiting: 12, isProbed: true },
  'both hung and left in the Service, 12 wait': { hung: 2, waiting: 12, isProbed: false },
  'one hung and left in the Service, 12 wait': { hung: 1, waiting: 12, isProbed: false },
};

export async function measureHung(cluster: Cluster) {
  const kubeconfig = await controllerKubeconfig(cluster);
  const nowhere = { port: await freePort() } as Controller;

  /** The longest that a write outside any Paas takes, while namespaces keep asking for more than their slices. */
  async function measure(name: string, { hung, waiting, isProbed }) {
    const service = await startReplicas(cluster, { command: 'controller', kubeconfig });
    const replicas = [...service.replicas];
    await registerLender(cluster, service);
    const team = await createTeam(cluster, name, NAMESPACES, { 'limits.cpu': NAMESPACES });
    await create(cluster, podIn(team.namespaces[0], { cpu: '7' }));
    for (const { program } of replicas.slice(0, hung)) program.child.kill('SIGSTOP');
    if (isProbed) setTimeout(() => service.replicas.fill(nowhere), UNREADY_MS);
    const startedAt = performance.now();
    const isOver = () => performance.now() - startedAt > 1000 * SECONDS;
    const asking = team.namespaces.slice(-waiting).map(async (namespace) => {
      while (!isOver()) {
        notStrictEqual((await tryCreate(cluster, podIn(namespace, { cpu: '6' }))).status, 201);
        await sleep(200);
      }
    });
    const worst = { 'in the first 4 s': 0, later: 0 };
    const writes = [];
    for (; !isOver(); await sleep(100)) {
      const sentAt = performance.now();
      const period = sentAt - startedAt < 4000 ? 'in the first 4 s' : 'later';
      const note = () => (worst[period] = Math.max(worst[period], performance.now() - sentAt));
      // The API server fails one that has waited for ten seconds.
      writes.push(tryCreate(cluster, configMapIn('default')).then(note));
    }
    await Promise.all([...writes, ...asking]);
    Object.assign(service.replicas, replicas);
    await service.stop();
    await cluster.must('DELETE', '/apis/coordination.k8s.io/v1/namespaces/paasgate-system/leases');
    return worst;
  }

  const rows = {};
  for (const [index, [title, options]] of Object.entries(CASES).entries()) {
    rows[title] = await measure(`hung${index}`, options);
  }
  table('The slowest write outside a Paas, in ms', rows);
  for (const [title, worst] of Object.entries(rows)) goal(title, Math.max(...Object.values(worst)), { atMost: 1000 });
}
