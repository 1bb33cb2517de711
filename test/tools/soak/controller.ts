// `paasgate controller`: namespaces that come and go under one quota, with Kubernetes' own quota controller.
import { setTimeout as sleep } from 'node:timers/promises';
import { createTeam, registerLender, startQuotaCluster, watchSlices } from '../../e2e/quota/support.ts';
import { startApiProxy } from '../../support/api-proxy.ts';
import { startCluster } from '../../support/cluster.ts';
import { controllerKubeconfig } from '../../support/controller.ts';
import { eventually } from '../../support/processes.ts';
import { startReplicas } from '../../support/replicas.ts';
import { CORES, quotaVerdictOn, roundOf } from './team.ts';
import { OUTAGE_MS, PATIENCE_MS, type Trial } from './trial.ts';

const TEAMS = ['oak', 'elm', 'ash'];
const NAMESPACES = 4;
/** Shorter than an outage, so that the lead changes hands. */
const LEASE_SECONDS = 4;

export async function soakController(trial: Trial) {
  const { cluster, stop } = await startQuotaCluster();
  // This API server is never restarted, so its watches miss no revision.
  const witness = await startCluster({ etcd: cluster.etcd });
  const watches = await Promise.all(TEAMS.map((name) => watchSlices(witness, name)));
  const proxy = await startApiProxy(cluster);
  const service = await startReplicas(cluster, {
    command: 'controller',
    kubeconfig: await controllerKubeconfig(cluster, proxy.url),
    flags: [`--lease-duration=${LEASE_SECONDS}`],
  });
  await registerLender(cluster, service);
  const teams = await Promise.all(TEAMS.map((name) => createTeam(cluster, name, NAMESPACES, { 'limits.cpu': CORES })));

  const { child } = service.replicas[0].program;
  const faults = {
    'a replica hangs, and the other takes the lead': () =>
      trial.outage(async () => {
        child.kill('SIGSTOP');
        await sleep(OUTAGE_MS);
        child.kill('SIGCONT');
      }),
    'that other is killed': () => service.kill(1),
  };
  const workers = teams.map((team) => roundOf(cluster, team, trial.expecter(cluster, quotaVerdictOn)));
  const result = await trial.run({ cluster, proxy, service, workers, faults });

  // Each round's namespace is gone in the end, and has given back its slice.
  for (const team of teams) {
    await eventually(async () => (await team.status()).namespaceCount === NAMESPACES, PATIENCE_MS);
    await eventually(async () => {
      const millicores = (await team.slices('limits.cpu')).map((cores) => Math.round(1000 * cores));
      return millicores.reduce((all, amount) => all + amount) === 1000 * CORES;
    }, PATIENCE_MS);
  }
  for (const watch of watches) await watch.stop();
  const peak = Math.max(...watches.map(({ peak }) => peak['limits.cpu'])) / 1000;
  const revisions = watches.reduce((all, watch) => all + watch.revisions, 0);
  trial.say(`in ${revisions} revisions, the slices of a Paas held at most ${peak} of ${CORES} cores`);
  await service.stop();
  proxy.stop();
  await witness.stop().then(stop);
  return { ...result, passed: result.passed && peak <= CORES };
}
