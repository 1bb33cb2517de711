// `make bench-images`: what an image's user costs a review. It reads /proc, so it needs Linux.
import { match } from 'node:assert';
import { startCluster } from '../../support/cluster.ts';
import { claim, persistentVolume, pod, review } from '../../support/objects.ts';
import { registryTls, startRegistry } from '../../support/registry.ts';
import { STORAGE } from '../../support/verdicts.ts';
import { create, startWebhook } from '../../support/webhook.ts';
import { interleave, openLoad, peakMiB, quantile } from './webhook/load.ts';
import { goal, table } from './webhook/report.ts';

const IMAGES = 500;
const [cluster, registry] = await Promise.all([startCluster(), startRegistry()]);
await create(cluster, ...STORAGE);
for (const [name, group] of Object.entries({ plain: undefined, annotated: 7 })) {
  await create(
    cluster,
    persistentVolume(name, { driver: 'file.test' }),
    claim(`default/${name}`, { volumeName: name, group }),
  );
}
const webhook = await startWebhook(cluster, {
  settings: { fsGroup: { registries: [registry.host] } },
  env: { NODE_EXTRA_CA_CERTS: registryTls.ca },
});
const images = Array.from({ length: IMAGES }, (_, index) => `app-${index}:1`);
for (const image of images) registry.putImage('root', image);
const reviewsOf = (name: string, securityContext = {}) =>
  images.map((image) =>
    review(pod('default/app', [name], { securityContext, container: { image: `${registry.host}/${image}` } })),
  );

const { pid } = webhook.program.child;
const target = { name: 'paasgate', port: webhook.port, pid, ca: webhook.tls.ca, path: (route: string) => route };
const load = (reviews: object[], reason: RegExp) =>
  openLoad(target, { route: '/mutate', reviews, verify: (_, { patch }) => match(atob(patch), reason) }, 1);
const runs = {
  'the claim has a group': await load(reviewsOf('annotated'), /injected: fsGroup 7/),
  'runAsUser is 0': await load(reviewsOf('plain', { runAsUser: 0 }), /starts as root/),
  'a cached look-up': await load(reviewsOf('plain'), /starts as root/),
};

await runs['the claim has a group'](1);
const callsWithGroup = registry.requests.length;
const firstMs = [];
for (const each of reviewsOf('plain')) {
  const startedAt = performance.now();
  await webhook.post('/mutate', each);
  firstMs.push(performance.now() - startedAt);
}
const samples = Object.entries(await interleave(runs));
const rows = Object.fromEntries(samples.map(([name, { perSecond, p99 }]) => [name, { ms: 1000 / perSecond, p99 }]));
rows['a first look-up, on loopback'] = { ms: quantile(firstMs, 0.5), p99: quantile(firstMs, 0.99) };
table(`One review at a time, over ${IMAGES} images`, rows);
goal('ms that a cached look-up adds', rows['a cached look-up'].ms - rows['runAsUser is 0'].ms, { atMost: 1 });
goal('calls to the registry for claims with a group', callsWithGroup, { atMost: 0 });
goal('peak MiB', peakMiB(pid), { atMost: 110 });
registry.stop();
await webhook.stop();
await cluster.stop();
