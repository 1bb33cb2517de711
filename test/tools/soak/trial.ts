// What a soak does to either server: work, break things, count verdicts and sample memory.
import { setTimeout as sleep } from 'node:timers/promises';
import type { startApiProxy } from '../../support/api-proxy.ts';
import type { Cluster } from '../../support/cluster.ts';
import { collectionOf, pathOf } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { renew, type startReplicas } from '../../support/replicas.ts';
import { verdictOn } from '../../support/verdicts.ts';

const PAUSE_MS = 100;
const CALM_MS = 12_000;
const MAX_GROWTH = 1.1;
export const OUTAGE_MS = 6000;
/** Long enough to outlast any fault. */
export const PATIENCE_MS = 120_000;
/** A healthy watch brings a change far sooner. Until then a cache may still allow what the change forbids. */
export const WATCH_LAG_MS = 1000;
export const FOR_REAL = '';

/** Creates the object, counts its verdict against the expected one, and says whether they agree. */
export type Expect = (expected: string, object: object, query?: string) => Promise<boolean>;

interface Stage {
  cluster: Cluster;
  proxy: Awaited<ReturnType<typeof startApiProxy>>;
  /** Only the second replica is ever restarted, so that the first shows a leak. */
  service: Awaited<ReturnType<typeof startReplicas>>;
  /** Each is called with rising ids until the time is up. */
  workers: ((id: number) => Promise<void>)[];
  /** Beside those that every stage gets. */
  faults?: Record<string, () => Promise<unknown>>;
}

/** Writes that are repeated through any outage. An attempt whose answer was lost may have worked. */
export function insistOn(cluster: Cluster) {
  const insist = (method: string, path: string, body?: object) =>
    eventually(async () => {
      const { status } = await cluster.request(method, path, body);
      return status < 300 || status === { POST: 409, DELETE: 404 }[method];
    }, PATIENCE_MS);
  const add = (object) => insist('POST', collectionOf(object), object);
  return { insist, add, remove: (object) => insist('DELETE', pathOf(object)) };
}

export class Trial {
  private readonly tally = { right: 0, wrong: 0, failed: 0, 'failed in an outage': 0 };
  private startedAt = 0;
  private outageEndedAt = 0;

  constructor(
    private readonly name: string,
    private readonly minutes: number,
  ) {}

  expecter(cluster: Cluster, judge = verdictOn): Expect {
    return async (expected, object, query) => {
      const sentAt = Date.now();
      const verdict = await judge(cluster, object, query).catch((error) => `failed: ${error.message}`);
      let result = verdict === expected ? 'right' : 'wrong';
      if (/^(failed|unavailable|unchecked|held)/.test(verdict)) {
        result = sentAt > this.outageEndedAt ? 'failed' : 'failed in an outage';
      }
      this.tally[result]++;
      if (result === 'wrong' || result === 'failed') {
        this.say(`${result}: "${verdict}", not "${expected}", for ${JSON.stringify(object)}`);
      }
      await sleep(PAUSE_MS);
      return result === 'right';
    };
  }

  async outage(during: () => Promise<unknown>) {
    this.outageEndedAt = Infinity;
    await during();
    this.outageEndedAt = Date.now();
  }

  async run(stage: Stage) {
    this.startedAt = Date.now();
    const [veteran] = stage.service.replicas;
    const work = async (step: Stage['workers'][number], offset: number) => {
      for (let id = offset; !this.isOver; id++) await step(id);
    };
    const [faults, memory] = await Promise.all([
      this.breakThings(stage),
      this.sampleMemory(veteran),
      ...stage.workers.map(work),
    ]).catch((error) => {
      this.say(`stuck: ${error.message}`);
      for (const replica of stage.service.replicas) console.error(replica.program.output.stderr.slice(-4000));
      throw error;
    });
    const bugs = await veteran.metric('paasgate_review_failures_total', { cause: 'bug' });
    const { right, wrong, failed } = this.tally;
    // The first quarter is the warm-up.
    const passed = right > 0 && wrong + failed + bugs === 0 && memory[3] <= memory[1] * MAX_GROWTH;
    return { ...this.tally, faults, 'internal errors': bugs, 'MiB by quarter': memory.join(', '), passed };
  }

  say(text: string) {
    console.error(`${((Date.now() - this.startedAt) / 1000).toFixed(0).padStart(4)} s  ${this.name}: ${text}`);
  }

  private get isOver() {
    return Date.now() - this.startedAt > this.minutes * 60_000;
  }

  private async breakThings({ cluster, proxy, service, faults }: Stage) {
    const answering = (status: number) => () =>
      this.outage(async () => {
        proxy.cut(() => status);
        await sleep(OUTAGE_MS);
        proxy.heal();
      });
    const all = Object.entries({
      ...faults,
      'a replica is replaced': () => service.replace(1),
      'the API server restarts': () => this.outage(() => cluster.restart()),
      'the certificates are renewed': async () => {
        for (const replica of service.replicas) await renew(replica);
      },
      'the API server answers 500': answering(500),
      'every connection to the API server is cut': async () => proxy.cut(),
      'the API server answers 429': answering(429),
    });
    for (let round = 0; ; round++) {
      await sleep(CALM_MS);
      if (this.isOver) return round;
      const [name, fault] = all[round % all.length];
      this.say(name);
      await fault();
      proxy.calls.length = 0;
    }
  }

  /** The median resident memory in each quarter of the time. */
  private async sampleMemory(replica: Stage['service']['replicas'][number]) {
    const samples: number[] = [];
    for (; !this.isOver; await sleep(2000)) {
      samples.push((await replica.metric('process_resident_memory_bytes')) / 2 ** 20);
    }
    const size = Math.floor(samples.length / 4);
    const median = (values: number[]) => Math.round(values.sort((a, b) => a - b)[values.length >> 1]);
    return [0, 1, 2, 3].map((quarter) => median(samples.slice(quarter * size, (quarter + 1) * size)));
  }
}
