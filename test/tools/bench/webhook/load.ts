// A load generator that costs far less than the servers it measures, since it shares two cores with them.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:tls';

export interface Target {
  name: string;
  port: number;
  pid: number;
  ca: string;
  /** The path for `/mutate` or `/validate`. */
  path(route: string): string;
}

export interface Workload {
  route: string;
  reviews: object[];
  /** Throws unless the response is the right one for the review. */
  verify(review, response): void;
}

const HEADERS_END = Buffer.from('\r\n\r\n');

/** Keep-alive connections to a target. Each answer is checked: in full the first time, and then byte for byte. */
export async function openLoad(target: Target, { route, reviews, verify }: Workload, connections = 32, pauseMs = 0) {
  const calls = reviews.map((review) => {
    const body = Buffer.from(JSON.stringify(review));
    const head = `POST ${target.path(route)}?timeout=10s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n`;
    return { review, bytes: Buffer.concat([Buffer.from(head), body]), answer: undefined };
  });
  let turn = 0;

  function loop(socket, until: number, latencies: number[]) {
    return new Promise<void>((resolve, reject) => {
      let call, sentAt, received;
      function next() {
        sentAt = performance.now();
        if (sentAt >= until) return resolve();
        [call, received] = [calls[turn++ % calls.length], undefined];
        socket.write(call.bytes);
      }
      function onData(chunk: Buffer) {
        received = received ? Buffer.concat([received, chunk]) : chunk;
        const end = received.indexOf(HEADERS_END);
        if (end < 0) return;
        const body = received.subarray(end + HEADERS_END.length);
        if (!call.answer?.equals(body)) {
          const head = received.toString('latin1', 0, end);
          const text = /transfer-encoding: chunked/i.test(head) ? unchunked(body) : sized(body, head);
          if (text === undefined) return;
          if (!head.startsWith('HTTP/1.1 200')) throw new Error(`${target.name}: ${received}`);
          verify(call.review, JSON.parse(text).response);
          call.answer = Buffer.from(body);
        }
        latencies.push(performance.now() - sentAt);
        if (pauseMs > 0) setTimeout(next, pauseMs);
        else next();
      }
      socket.on('error', reject).on('data', (chunk) => {
        try {
          onData(chunk);
        } catch (error) {
          socket.destroy(error);
        }
      });
      next();
    });
  }

  /** Sends for `seconds`, as fast as the answers and the pause allow. */
  return async function run(seconds: number) {
    const options = { host: '127.0.0.1', port: target.port, ca: readFileSync(target.ca), noDelay: true };
    const sockets = Array.from({ length: connections }, () => connect(options));
    await Promise.all(sockets.map((socket) => once(socket, 'secureConnect')));
    const latencies: number[] = [];
    const [startedAt, cpuBefore] = [performance.now(), cpuSeconds(target.pid)];
    await Promise.all(sockets.map((socket) => loop(socket, startedAt + seconds * 1000, latencies)));
    const perSecond = (1000 * latencies.length) / (performance.now() - startedAt);
    const cpuMicros = (1e6 * (cpuSeconds(target.pid) - cpuBefore)) / latencies.length;
    for (const socket of sockets) socket.destroy();
    return { perSecond, cpuMicros, p99: quantile(latencies, 0.99), max: quantile(latencies, 1) };
  };
}

/** These two return undefined until the whole body is there. */
function sized(body: Buffer, head: string) {
  return body.length < Number(/content-length: (\d+)/i.exec(head)?.[1]) ? undefined : body.toString();
}

function unchunked(body: Buffer) {
  const isWhole = body.toString('latin1', body.length - 7) === '\r\n0\r\n\r\n';
  // JSON holds no bare line break, so each of these is the frame of a chunk.
  return isWhole ? body.toString().replace(/(^|\r\n)[0-9a-f]+\r\n/g, '') : undefined;
}

type Run = Awaited<ReturnType<typeof openLoad>>;
export type Sample = Awaited<ReturnType<Run>>;

const ROUNDS = Number(process.env.ROUNDS ?? 7);

/** Runs each in turn for a second, round after round, so that noise hits all alike. Returns medians. */
export async function interleave(runs: Record<string, Run>): Promise<Record<string, Sample>> {
  const entries = Object.entries(runs).map(([name, run]) => ({ name, run, samples: [] as Sample[] }));
  for (const { run } of entries) await run(2);
  for (let round = 0; round < ROUNDS; round++) for (const { run, samples } of entries) samples.push(await run(1));
  const medians = (samples: Sample[]) =>
    Object.fromEntries(
      Object.keys(samples[0]).map((key) => [
        key,
        quantile(
          samples.map((sample) => sample[key]),
          0.5,
        ),
      ]),
    );
  return Object.fromEntries(entries.map(({ name, samples }) => [name, medians(samples)]));
}

export function quantile(values: number[], share: number) {
  return Float64Array.from(values).sort()[Math.min(values.length - 1, Math.floor(values.length * share))];
}

function cpuSeconds(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

export const peakMiB = (pid: number) =>
  Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;

/** The heap limit that Node picks by itself under the Deployment's memory limit. With no limit it collects far later. */
export const AS_IN_A_POD = { NODE_OPTIONS: '--max-old-space-size=256' };
