import Fastify, { type FastifyInstance } from 'fastify';
import { WITHOUT_COMPILERS } from './fastify.ts';
import type { Metrics } from './metrics.ts';

/** Probes and metrics, over plain HTTP. `whyNotReady` returns undefined when requests should come here. */
export function statusServer({ registry }: Metrics, whyNotReady: () => string | undefined): FastifyInstance {
  return Fastify({ ...WITHOUT_COMPILERS, forceCloseConnections: true, requestTimeout: 10_000 })
    .get('/healthz', () => 'ok')
    .get('/readyz', (_request, reply) => {
      const cause = whyNotReady();
      return reply.code(cause ? 503 : 200).send(cause ?? 'ok');
    })
    .get('/metrics', async (_request, reply) => reply.type(registry.contentType).send(await registry.metrics()));
}
