import { deepStrictEqual } from 'node:assert';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import jsonPatch from 'fast-json-patch';
import { issueCertificate } from '../../../support/certificates.ts';
import type { Cluster } from '../../../support/cluster.ts';
import { collectionOf } from '../../../support/objects.ts';
import { tempDir } from '../../../support/processes.ts';
import { register } from '../../../support/webhook.ts';
import type { Workload } from './load.ts';
import { CLAIM_GROUP } from './population.ts';

/** The reviews that the real API server sends for creating these objects. */
export async function capture(cluster: Cluster, objects: object[]) {
  const tls = await issueCertificate(tempDir(), 'capture');
  const reviews = [];
  const server = createServer(
    { cert: readFileSync(tls.cert), key: readFileSync(tls.key) },
    async (request, response) => {
      const review = await json(request);
      reviews.push({ ...review, request: { ...review.request, dryRun: false } });
      response.setHeader('content-type', 'application/json');
      response.end(
        JSON.stringify({ ...review, request: undefined, response: { uid: review.request.uid, allowed: true } }),
      );
    },
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  await register(cluster, { url: `https://127.0.0.1:${server.address().port}`, tls });
  for (const object of objects) await cluster.must('POST', `${collectionOf(object)}?dryRun=All`, object);
  await cluster.mustKubectl(['delete', 'validatingwebhookconfiguration,mutatingwebhookconfiguration', 'paasgate']);
  server.close().closeAllConnections();
  return reviews;
}

/** The same review from each of these namespaces, so that no server can live off one hot entry. */
export function spread(review, homes: string[]) {
  const text = JSON.stringify(review);
  return homes.map((home) => JSON.parse(text.replaceAll(`"${review.request.namespace}"`, `"${home}"`)));
}

export const podWorkload = (reviews: object[]): Workload => ({
  route: '/mutate',
  reviews,
  verify({ request }, { uid, allowed, patch }) {
    const { spec } = jsonPatch.applyPatch(request.object, JSON.parse(atob(patch)), true, false).newDocument;
    const { fsGroup, fsGroupChangePolicy } = spec.securityContext;
    deepStrictEqual([uid, allowed, fsGroup, fsGroupChangePolicy], [request.uid, true, CLAIM_GROUP, 'OnRootMismatch']);
  },
});

export const paasNsWorkload = (reviews: object[]): Workload => ({
  route: '/validate',
  reviews,
  verify: ({ request }, { uid, allowed, warnings = [] }) =>
    deepStrictEqual([uid, allowed, warnings], [request.uid, true, []]),
});
