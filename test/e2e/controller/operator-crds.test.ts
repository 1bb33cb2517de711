// The controller on opr-paas's own CRDs, which keep less of a status than ours. OPR_PAAS_CRDS names their folder.
import t from 'tap';
import { startCluster } from '../../support/cluster.ts';
import { installController, startController } from '../../support/controller.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { claim, paas, paasNs, pathOf } from '../../support/objects.ts';
import { create } from '../../support/webhook.ts';
import { becomes, observe, untilIdle } from './support.ts';

const skip = !process.env.OPR_PAAS_CRDS && 'needs OPR_PAAS_CRDS';

for (const version of ['v1alpha1', 'v1alpha2']) {
  t.test(version, { skip }, async (t) => {
    const cluster = await startCluster();
    await installPaasCrds(cluster, version);
    await installController(cluster, { crds: false });
    let controller = await startController(cluster);
    t.teardown(() => controller.stop().then(cluster.stop));
    const { accessTo, ready, stateOf } = observe(cluster);

    const team = paas('team', { namespaces: ['home'] }, version);
    Object.assign(team.spec, { quota: { 'limits.cpu': '4' }, groups: { all: { users: ['jo'] } } });
    await ready(...(await create(cluster, team)));
    const asks = ['empty', 'db'].map((name) => paasNs(`team-home/${name}`, { paas: 'team' }, version));
    await create(cluster, ...asks);
    for (const name of ['team-empty', 'team-db']) {
      await becomes(t, () => accessTo(name), { 'paas-admin': ['User jo'] }, `${name} is open`);
    }
    await create(cluster, claim('team-db/data'));

    await untilIdle(controller);
    await controller.stop('SIGINT');
    controller = await startController(cluster);
    await untilIdle(controller);
    t.equal(await controller.metric('paasgate_controller_writes_total'), 0, 'no dropped field is written again');

    for (const ask of asks) await cluster.must('DELETE', pathOf(ask));
    const states = () => Promise.all(['team-empty', 'team-db'].map(stateOf));
    await becomes(t, states, ['terminating', 'claims'], 'a prune takes only the namespace without a claim');
  });
}
