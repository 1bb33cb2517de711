// One namespace's part in the model test: it acts on one claim at a time, and knows what that claim truly holds.
import type { Cluster } from '../../support/cluster.ts';
import { claim, pathOf, persistentVolume, pod } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { admit, provision, recordOn, untilBound } from '../../support/storage.ts';
import { create } from '../../support/webhook.ts';

/** A step that stands here twice is twice as likely. */
export const STEPS = [
  'newClaim',
  'newClaim',
  'bind',
  'bind',
  'app',
  'app',
  'app',
  'twoApps',
  'job',
  'runPods',
  'deletePods',
  'replace',
] as const;

interface Conditions {
  /** No fault is under way, so paasgate must answer. */
  isCalm: boolean;
  /** Its watches are refused, so a first group on a bound claim would wait for its whole timeout. */
  isBlind: boolean;
}

export class Lane {
  readonly violations: string[] = [];
  private readonly claims = [];
  private readonly log: string[] = [];
  private pods = 0;
  private conditions: Conditions;

  constructor(
    private readonly cluster: Cluster,
    readonly home: string,
    private readonly met: Set<string>,
  ) {}

  async play(steps: [(typeof STEPS)[number], number][], conditions: Conditions) {
    this.conditions = conditions;
    for (const [step, dice] of steps) {
      const chosen = this.claims.length === 0 ? 'newClaim' : step;
      this.log.push(`${chosen}(${dice})${conditions.isCalm ? '' : '!'}`);
      await this[chosen](this.claims.at(-1), dice);
    }
  }

  /** After a fault, a claim that is bound may be one that paasgate has not watched. */
  async recover() {
    for (const state of this.claims) {
      state.isWatched &&= !state.isBound;
      // A group whose every Pod came and went during the fault has left no trace.
      if (state.isRecordInDoubt && state.pods.every(({ group }) => group === undefined)) {
        if ((await recordOn(this.cluster, state.place)) === undefined)
          Object.assign(state, { group: undefined, wasUsed: true });
      }
      state.isRecordInDoubt = false;
    }
  }

  async checkRecords() {
    for (const { place, group } of this.claims) {
      const record = await recordOn(this.cluster, place);
      this.expect(record === group?.toString(), `${place} has the record ${record}, not ${group}`);
    }
  }

  async newClaim(_previous, dice: number) {
    const origin = ['file', 'file', 'file', 'restore', 'imports'][dice % 5];
    const place = `${this.home}/c${this.claims.length}`;
    const volumeName = origin === 'imports' ? place.replace('/', '-') : undefined;
    const object = claim(place, { storageClassName: origin, volumeName });
    const metadata = { annotations: { 'pv.kubernetes.io/provisioned-by': 'file.test' } };
    if (volumeName)
      await create(
        this.cluster,
        persistentVolume(volumeName, { driver: 'file.test', storageClassName: origin, metadata }),
      );
    await create(this.cluster, object);
    if (volumeName) await untilBound(this.cluster, object);
    const isBound = Boolean(volumeName);
    this.claims.push({ place, isFilled: origin !== 'file', isBound, isWatched: true, wasUsed: false, pods: [] });
  }

  async bind(state) {
    if (state.isBound) return;
    await provision(this.cluster, claim(state.place));
    state.isBound = true;
    state.isWatched = this.conditions.isCalm;
  }

  app(state, dice: number) {
    return this.apps(state, [1000 + dice]);
  }

  twoApps(state, dice: number) {
    return this.apps(state, [1000 + dice, 3000 + dice]);
  }

  /** A root Pod, which writes without a group unless its claim has one. Some are opted out. */
  async job(state, dice: number) {
    const isOptedOut = dice % 2 === 0 && state.group === undefined;
    const labels = isOptedOut ? { 'paasgate.io/inject': 'never' } : {};
    const record = await recordOn(this.cluster, state.place);
    const answer = await this.submit(state, { securityContext: { runAsUser: 0 } }, labels);
    if (state.group !== undefined) this.judgeGrouped(state, answer, record);
    else
      this.expect(
        answer.status === 201 && answer.fsGroup === undefined && !answer.warning,
        'a root Pod was not left alone',
        answer,
      );
  }

  async runPods({ isBound, pods }) {
    for (const { object } of isBound ? pods : [])
      await this.cluster.must('PATCH', `${pathOf(object)}/status`, { status: { phase: 'Running' } });
  }

  async deletePods(state) {
    if (!this.conditions.isCalm) state.isRecordInDoubt = true;
    for (const { object } of state.pods.splice(0)) await this.cluster.must('DELETE', pathOf(object));
  }

  async replace(state) {
    if (!this.conditions.isCalm || !state.pods.some(({ group }) => group !== undefined)) return;
    await eventually(() => recordOn(this.cluster, state.place));
    await this.cluster.must('PATCH', pathOf(claim(state.place)), {
      metadata: { labels: null, annotations: { 'paasgate.io/fs-group': null } },
    });
    await eventually(() => recordOn(this.cluster, state.place));
    this.met.add('record put back');
  }

  private async apps(state, runAsGroups: number[]) {
    const { isCalm, isBlind } = this.conditions;
    const isInUse = state.isBound ? state.wasUsed : state.pods.length > 0;
    const isNew = !state.isFilled && !isInUse;
    // A first group on a bound claim would wait out its timeout. Of two Pods, one may meet a replica that is dying.
    if (state.group === undefined && isNew && (isBlind ? state.isBound : !isCalm && runAsGroups.length > 1)) return;
    const record = await recordOn(this.cluster, state.place);
    const answers = await Promise.all(
      runAsGroups.map((runAsGroup) => this.submit(state, { securityContext: { runAsUser: 1, runAsGroup } })),
    );
    if (state.group !== undefined) {
      for (const answer of answers) this.judgeGrouped(state, answer, record);
      return;
    }
    const [group, ...others] = new Set(answers.map(({ fsGroup }) => fsGroup));
    this.expect(others.length === 0, 'first Pods got different groups', answers);
    const mayHoldData = !isNew;
    this.expect(group === undefined || !mayHoldData, 'promise 1: a group for a volume that may hold data', answers);
    if (isCalm) {
      this.expect(
        group !== undefined || !isNew || (state.isBound && !state.isWatched),
        'promise 2: no group for a new volume',
        answers,
      );
      for (const { warning, reason } of answers) {
        this.expect(Boolean(warning) === (group === undefined) && reason, 'promise 4: wrongly silent or loud', answers);
      }
    }
    state.group = group;
    state.isRecordInDoubt ||= !isCalm;
    if (group !== undefined) this.met.add(answers.length > 1 ? 'met on one claim' : 'first group');
    else if (isCalm && mayHoldData) this.met.add(state.isFilled ? 'spared as filled' : 'spared as used');
  }

  /** During a fault, only a group that was recorded before the Pod came can be known to the API server. */
  private judgeGrouped(state, answer, record: string | undefined) {
    const isHeld = answer.status === 403 && !this.conditions.isCalm;
    const isKept = answer.fsGroup === state.group && !answer.warning;
    if (isHeld || isKept) this.met.add(isHeld ? 'held' : 'kept group');
    else this.expect(!this.conditions.isCalm && !record, 'promise 3: a Pod without its group', answer);
  }

  private async submit(state, fields: object, labels = {}) {
    const object = pod(`${this.home}/p${this.pods++}`, [state.place.split('/')[1]], {
      ...fields,
      metadata: { labels },
    });
    const answer = await admit(this.cluster, object);
    if (answer.status === 201) state.pods.push({ object, group: answer.fsGroup });
    if (answer.status === 201 && answer.fsGroup === undefined) state.wasUsed = true;
    return answer;
  }

  private expect(isTrue: unknown, problem: string, seen?: unknown) {
    if (!isTrue)
      this.violations.push(`${this.home}: ${problem}: ${JSON.stringify(seen)} after ${this.log.slice(-12).join(' ')}`);
  }
}
