import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:https';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { issueCertificate } from './certificates.ts';
import type { Cluster } from './cluster.ts';
import { agentFor } from './https.ts';
import { serviceAccountToken } from './webhook.ts';

export interface Call {
  method: string;
  url: string;
  isWatch: boolean;
}

/** A status to answer with, or no answer at all. */
type Fault = number | 'hang' | undefined;

/** Stands between paasgate and the real API server, for the faults which that cannot be made to show. */
export async function startApiProxy(cluster: Cluster) {
  const tls = await issueCertificate(cluster.dir, 'proxy');
  const agent = agentFor({ ca: tls.ca });
  const sockets = new Set<Socket>();
  const lastCalls = new WeakMap<Socket, Call>();
  const silenced = new WeakSet<Socket>();
  const delays = new WeakMap<Socket, number>();

  const server = createServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) }, (incoming, outgoing) => {
    const { method, url, headers, socket } = incoming;
    const call = { method, url, isWatch: url.includes('watch=true') };
    proxy.calls.push(call);
    lastCalls.set(socket, call);
    const fault = silenced.has(socket) ? 'hang' : proxy.fault(call);
    if (fault === 'hang') return;
    if (fault) return outgoing.writeHead(fault, fault === 429 ? { 'retry-after': '1' } : {}).end();
    const upstream = request(cluster.url + url, { method, headers, agent }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      const pass = (step: () => unknown) =>
        silenced.has(socket) || (delays.has(socket) ? setTimeout(step, delays.get(socket)) : step());
      answer
        .on('data', (chunk) => pass(() => outgoing.write(chunk)))
        .on('end', () => pass(() => outgoing.end()))
        .on('error', () => socket.destroy());
    });
    upstream.on('error', () => socket.destroy());
    outgoing.on('close', () => outgoing.writableEnded || upstream.destroy());
    pipeline(incoming, upstream, () => {});
  });
  server.keepAliveTimeout = 0;
  server.on('secureConnection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${server.address().port}`;

  const proxy = {
    url,
    /** With paasgate's own rights. */
    kubeconfig: cluster.kubeconfigFor({ token: await serviceAccountToken(cluster) }, url),
    calls: [] as Call[],
    fault: (() => undefined) as (call: Call) => Fault,
    /** Breaks every connection, and from now on answers as `fault` says. */
    cut(fault: (call: Call) => Fault = () => undefined) {
      proxy.fault = fault;
      for (const socket of sockets) socket.destroy();
    },
    heal() {
      proxy.fault = () => undefined;
    },
    /** The connections that are open now stay open, and carry nothing more: a firewall has forgotten them. */
    silence(only?: (lastCall: Call) => boolean) {
      for (const socket of sockets)
        if (!only || (lastCalls.has(socket) && only(lastCalls.get(socket)))) silenced.add(socket);
    },
    /** The watches that are open now carry nothing more, while other calls work: the caches lag. */
    stallWatches() {
      proxy.silence((lastCall) => lastCall.isWatch);
    },
    /** The watches that are open now stay alive, and bring each change this much later. */
    delayWatches(ms: number) {
      for (const socket of sockets) if (lastCalls.get(socket)?.isWatch) delays.set(socket, ms);
    },
    stop() {
      proxy.cut();
      server.close();
      agent.destroy();
    },
  };
  return proxy;
}
