// gRPC calls to whichever member of an etcd cluster answers.
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkServerIdentity } from 'node:tls';
import { Client, credentials, Metadata, type ServiceError, status } from '@grpc/grpc-js';
import type { Endpoint } from './connection.ts';
import { encode, type Fields, Message } from './wire.ts';

/** etcdctl's --command-timeout. */
const CALL_TIMEOUT_MS = 5000;
/** Retries go on for long enough to outlast a leader election. */
const RETRY_FOR_MS = 5000;
const RETRY_PAUSE_MS = 200;
/** etcd hangs up on a client that pings more often than every 5 s. */
const KEEPALIVE_MS = 10_000;
const TRANSIENT_FAILURES = [status.UNAVAILABLE, status.DEADLINE_EXCEEDED, status.CANCELLED, status.INTERNAL];

/** Advice to add to a failure. gRPC gives one status for all of these causes, so only its text tells them apart. */
const HINTS: [RegExp, string][] = [
  [/altnames/i, "use a name or address in --endpoints that etcd's certificate lists"],
  [/alert/i, 'etcd refused the client certificate; check --cert and --key'],
  [/certificate/i, "check that --cacert is the CA of etcd's own certificate"],
  [/EACCES/, 'run as the user who owns the socket, which is usually root'],
  [/ENOENT|ECONNREFUSED|EHOSTUNREACH|ENETUNREACH|name resolution/i, 'check --endpoints, and that etcd runs there'],
  [/permission denied|user name/i, 'check that --cert names an etcd user who may read and write Nodes'],
  [/space exceeded/i, 'etcd is full; compact it, defragment it and disarm the alarm'],
  [/no leader|leader changed|request timed out/i, 'check that most members of etcd are up'],
  [/no answer/, 'check --endpoints, any firewall, and that most members of etcd are up'],
  [/wrong version number|before secure TLS/i, 'check --endpoints: this port does not speak TLS'],
  [/connection dropped/i, 'check that etcd still runs; if it does, check --cert and --key'],
  [/^/, "check --cert and --key, and that --endpoints is etcd's client port, with the right scheme"],
];

interface Member {
  address: string;
  client: Client;
}

const decode = (bytes: Buffer): Message => new Message(bytes);

export class EtcdChannel {
  private constructor(
    private readonly members: Member[],
    private current: Member,
  ) {}

  /** Sends `probe` to all endpoints at once, and starts with the first that answers. */
  static async open(endpoints: Endpoint[], method: string, probe: Fields): Promise<EtcdChannel> {
    const members = endpoints.map(connect);
    try {
      const first = await Promise.any(members.map((member) => send(member, method, probe).then(() => member)));
      return new EtcdChannel(members, first);
    } catch (error) {
      for (const { client } of members) client.close();
      const { errors } = error as AggregateError;
      throw explain(new Map(members.map((member, index) => [member, errors[index] as ServiceError])));
    }
  }

  /** Moves on to the next member when one fails, so a request may be carried out twice. */
  async call(method: string, request: Fields): Promise<Message> {
    const giveUpAt = performance.now() + RETRY_FOR_MS;
    const failures = new Map<Member, ServiceError>();
    // When a leader freezes, calls to the others time out too. So every member is tried, and the first one twice.
    for (let attempt = 0; attempt <= this.members.length || performance.now() < giveUpAt; attempt++) {
      const member = this.current;
      try {
        return await send(member, method, request);
      } catch (error) {
        failures.set(member, error as ServiceError);
        if (!TRANSIENT_FAILURES.includes((error as ServiceError).code)) break;
        this.current = this.members[(this.members.indexOf(member) + 1) % this.members.length] ?? member;
        await sleep(RETRY_PAUSE_MS);
      }
    }
    throw explain(failures);
  }

  /** The answers to one request on a stream. It ends quietly at the deadline, or on `signal`. */
  async *stream(method: string, request: Fields, timeoutMs: number, signal: AbortSignal): AsyncGenerator<Message> {
    if (signal.aborted) return;
    const member = this.current;
    const deadline = Date.now() + timeoutMs;
    const call = member.client.makeBidiStreamRequest(method, encode, decode, needsLeader(), { deadline });
    const cancel = call.cancel.bind(call);
    signal.addEventListener('abort', cancel);
    // Cancelling raises an error, also after the reader has left.
    call.on('error', () => undefined).write(request);
    try {
      yield* call;
    } catch (error) {
      const { code } = error as ServiceError;
      if (code === status.DEADLINE_EXCEEDED || code === status.CANCELLED) return;
      throw explain(new Map([[member, error as ServiceError]]));
    } finally {
      signal.removeEventListener('abort', cancel);
      cancel();
    }
  }

  close(): void {
    for (const { client } of this.members) client.close();
  }
}

function connect({ address, target, host, tls }: Endpoint): Member {
  const security = tls
    ? credentials.createFromSecureContext(tls, { checkServerIdentity: (_, peer) => checkServerIdentity(host, peer) })
    : credentials.createInsecure();
  const client = new Client(target, security, {
    // TLS forbids an address as the server name. The certificate is still checked against the address, above.
    ...(tls && isIP(host) !== 0 && { 'grpc.ssl_target_name_override': 'localhost' }),
    'grpc.enable_http_proxy': 0,
    'grpc.enable_channelz': 0,
    'grpc.enable_retries': 0,
    'grpc.service_config_disable_resolution': 1,
    'grpc.max_receive_message_length': -1,
    'grpc.max_reconnect_backoff_ms': 1000,
    'grpc.keepalive_time_ms': KEEPALIVE_MS,
    'grpc.keepalive_timeout_ms': CALL_TIMEOUT_MS,
  });
  return { address, client };
}

/** Makes a member that is cut off from the others fail, where it would otherwise keep silent. */
function needsLeader(): Metadata {
  const metadata = new Metadata();
  metadata.set('hasleader', 'true');
  return metadata;
}

function send({ client }: Member, method: string, request: Fields): Promise<Message> {
  const deadline = Date.now() + CALL_TIMEOUT_MS;
  return new Promise((resolve, reject) => {
    client.makeUnaryRequest(method, encode, decode, request, needsLeader(), { deadline }, (error, response) => {
      if (response) resolve(response);
      else reject(error ?? new Error('no response'));
    });
  });
}

function explain(failures: Map<Member, ServiceError>): Error {
  const lines = [...failures].map(([member, failure]) => {
    const cause = plainCause(failure);
    const hint = HINTS.find(([pattern]) => pattern.test(cause))?.[1] ?? '';
    return `etcd at ${member.address} failed (${cause}): ${hint}`;
  });
  return new Error(lines.join('\n'));
}

/** The cause without the wrapping of gRPC and OpenSSL. */
function plainCause({ code, details }: ServiceError): string {
  if (code === status.DEADLINE_EXCEEDED) return 'no answer in time';
  return details
    .replace(/^No connection established\. Last error: (Error: )?|\.? ?Resolution note:.*/gs, '')
    .replace(/^.*:SSL routines:[^:]*:([^:]*).*/s, '$1')
    .trim();
}
