import type { Server, Socket } from 'node:net';

/** An API server has 600 requests under way by default. A connection with a small body takes up to 160 KiB. */
const MAX_CONNECTIONS = 1000;

/** A TLS socket is another object than the TCP socket below it, but has the same peer. */
const peerOf = ({ remoteAddress = '', remotePort = 0 }: Socket): string => `${remoteAddress} ${remotePort}`;

/**
 * Past the limit, closes the oldest connection that has not yet called a webhook at its path. So a caller that does not
 * know the path cannot keep the API server out by holding connections open.
 */
export class ConnectionLimiter {
  /** Oldest first. */
  private readonly strangers = new Map<string, Socket>();
  private readonly known = new WeakSet<Socket>();
  private readonly open = new Set<Socket>();

  constructor(server: Server) {
    server.on('connection', (socket: Socket) => this.add(socket));
  }

  keep(socket: Socket): void {
    if (this.known.has(socket)) return;
    this.known.add(socket);
    this.strangers.delete(peerOf(socket));
  }

  private add(socket: Socket): void {
    const peer = peerOf(socket);
    const forget = (): void => {
      this.open.delete(socket);
      if (this.strangers.get(peer) === socket) this.strangers.delete(peer);
    };
    this.open.add(socket.once('close', forget));
    this.strangers.set(peer, socket);
    if (this.open.size <= MAX_CONNECTIONS) return;
    // `close` comes later, and more connections may arrive before it.
    const [oldestPeer, oldest] = this.strangers.entries().next().value ?? [peer, socket];
    this.strangers.delete(oldestPeer);
    this.open.delete(oldest.destroy());
  }
}
