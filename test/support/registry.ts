// A registry on loopback that serves images from memory, for the faults that a real one cannot show, and for tests
// that must run without one. test/e2e/registry/ holds paasgate against the real one.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { createServer, globalAgent } from 'node:https';
import { issueCertificate } from './certificates.ts';
import { tempDir } from './processes.ts';

/** For all registries of this process, which trusts them. A child needs NODE_EXTRA_CA_CERTS. */
export const registryTls = await issueCertificate(tempDir(), 'registry');
globalAgent.options.ca = readFileSync(registryTls.ca);

export async function startRegistry() {
  const content = new Map<string, string>();
  const digestOf = (text: string) => `sha256:${createHash('sha256').update(text).digest('hex')}`;
  const serve: RequestListener = ({ url }, response) => {
    const [, name, reference] = /^\/v2\/(.*)\/(?:manifests|blobs)\/(.*)/.exec(url!) ?? [];
    const body = content.get(reference) ?? content.get(`${name}:${reference}`);
    if (body === undefined) response.writeHead(404).end();
    else response.setHeader('docker-content-digest', digestOf(body)).end(body);
  };
  const tls = { cert: readFileSync(registryTls.cert), key: readFileSync(registryTls.key) };
  const server = createServer(tls, (request, response) => {
    registry.requests.push({ line: `${request.method} ${request.url}`, authorization: request.headers.authorization });
    registry.handle(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const registry = {
    host: `127.0.0.1:${server.address().port}`,
    requests: [] as { line: string; authorization?: string }[],
    serve,
    /** Replace it to play a fault. */
    handle: serve,
    /** Stores a document, under a `repository:tag` too if given one. Returns its digest. */
    put(document: unknown, name?: string) {
      const text = typeof document === 'string' ? document : JSON.stringify(document);
      for (const key of [digestOf(text), name ?? []].flat()) content.set(key, text);
      return digestOf(text);
    },
    putImage(User: string, name?: string, os = 'linux') {
      const digest = registry.put({ os, config: { User } });
      return registry.put({ config: { mediaType: 'application/vnd.oci.image.config.v1+json', digest } }, name);
    },
    stop() {
      server.close().closeAllConnections();
    },
  };
  return registry;
}
