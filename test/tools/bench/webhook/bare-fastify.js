// The ceiling: Fastify with its defaults parses the body, and returns a constant.
import { Buffer } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { env } from 'node:process';
import Fastify from 'fastify';

const operations = Object.entries({ fsGroup: 3000, fsGroupChangePolicy: 'OnRootMismatch' }).map(([field, value]) => ({
  op: 'add',
  path: `/spec/securityContext/${field}`,
  value,
}));
const patch = Buffer.from(JSON.stringify(operations)).toString('base64');
const answer = (response) => ({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response });

await Fastify({ https: { cert: readFileSync(env.SSL_CERT_PATH), key: readFileSync(env.SSL_KEY_PATH) } })
  .get('/healthz', () => 'ok')
  .post('/mutate', ({ body }) => answer({ uid: body.request.uid, allowed: true, patchType: 'JSONPatch', patch }))
  .post('/validate', ({ body }) => answer({ uid: body.request.uid, allowed: true }))
  .listen({ host: '127.0.0.1', port: Number(env.PORT) });
