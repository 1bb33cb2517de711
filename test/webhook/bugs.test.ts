import { pino } from 'pino';
import t from 'tap';
import { Cache } from '../../src/cache/cache.ts';
import { Metrics } from '../../src/common/metrics.ts';
import { startServer } from '../../src/webhook/server.ts';
import { withDefaults } from '../../src/policy/settings.ts';
import { ImageUsers } from '../../src/registry/image-users.ts';
import { PaasHandler } from '../../src/webhook/paas.ts';
import { PodHandler } from '../../src/webhook/pod.ts';
import { issueCertificate } from '../support/certificates.ts';
import { agentFor, send } from '../support/https.ts';
import { paasNs, pod, review } from '../support/objects.ts';
import { tempDir } from '../support/processes.ts';

const tls = await issueCertificate(tempDir(), 'paasgate');
const settings = withDefaults({ fsGroup: { registries: [] } });
const images = new ImageUsers(settings.fsGroup);
const bug = () => {
  throw new TypeError('a bug');
};
const BROKEN = {
  'on the cached facts': { cache: { ...new Cache(undefined, []), isCurrent: bug, tenantOf: () => '' } },
  'after a live read': {
    cache: { ...new Cache(undefined, []), isCurrent: () => false, tenantOf: () => '' },
    live: { confirm: async () => bug() },
  },
};

for (const [when, services] of Object.entries(BROKEN)) {
  t.test(`a bug ${when}`, async (t) => {
    const lines = [];
    const log = pino({ level: 'error' }, { write: (line) => lines.push(JSON.parse(line)) });
    const metrics = new Metrics();
    const webhooks = [new PaasHandler(settings.paas, services), new PodHandler(settings.fsGroup, services, images)];
    const options = { host: '127.0.0.1', port: 0, metricsPort: 0, tlsCertFile: tls.cert, tlsKeyFile: tls.key };
    const server = await startServer(options, { webhooks, metrics, log, tenantOf: () => '', hasFacts: () => true });
    t.teardown(() => server.close(0));
    const agent = agentFor(tls);
    const answer = async (route: string, body: object) =>
      (await send(`https://127.0.0.1:${server.port}${route}`, { agent, body })).body.response;

    const child = paasNs('team-app/x', { secrets: { key: 'hunter2' } });
    t.match(await answer('/validate', review(child)), { allowed: false, status: { code: 503, message: /temporary/ } });
    const untouched = await answer('/mutate', review(pod('team-app/x', ['data'])));
    t.match(untouched, { allowed: true, warnings: [/logged for request uid-1/] });

    t.notMatch(atob(untouched.patch), '/spec', 'it gets only the reason');

    const line = { msg: 'a policy failed', uid: 'uid-1', stack: /a bug/ };
    t.match(lines, [line, line]);
    t.notMatch(JSON.stringify(lines), 'hunter2');
    const text = await metrics.registry.metrics();
    for (const sample of ['"paasns",cause="bug"} 1', '"pods",cause="bug"} 1', '"paas",cause="bug"} 0']) {
      t.match(text, `paasgate_review_failures_total{resource=${sample}`);
    }
  });
}
