// What a team is told, where it is told, and whether doing as told works.
import t from 'tap';
import { claim, namespace, pod } from '../../support/objects.ts';
import { bound, decide } from './facts.ts';

const KEY = 'paasgate.io/inject';
const app = (volumes, fields = {}) => pod('ns/app', volumes, fields);
const rulesOf = ({ warnings }) => warnings.map(({ rule }) => rule);
const additionsOf = ({ patch }) => patch.filter(({ path }) => path.startsWith('/spec'));

t.test('a typo in the label gives no first group, and takes none away', async (t) => {
  const typos = [
    ...['true', 'Never', ''].map((value) => ({ labels: { [KEY]: value } })),
    { annotations: { [KEY]: 'never' } },
  ];
  for (const metadata of typos) {
    for (const [owner, judge] of [
      ['the Pod', (volumes, fields = {}) => decide(app(volumes, { metadata, ...fields }))],
      ['namespace ns', (volumes, fields = {}) => decide(app(volumes, fields), [namespace('ns', undefined, metadata)])],
    ] as const) {
      const first = judge(['fresh']);
      t.match(first, { outcome: 'invalid-label', reason: `${KEY} on ${owner}` }, JSON.stringify(metadata));
      t.strictSame([additionsOf(first), first.records, rulesOf(first)], [[], [], ['invalid-label']]);
      const annotated = judge(['annotated']);
      t.strictSame([annotated.group, rulesOf(annotated)], [3000, ['invalid-label']]);
      const own = judge(['old'], { securityContext: { fsGroup: 1 } });
      t.strictSame([additionsOf(own), rulesOf(own)], [[], ['invalid-label']]);
      t.strictSame(rulesOf(judge(['old'])), ['invalid-label', 'existing-data']);
    }
  }
  const [typo] = typos;
  const never = namespace('ns', undefined, { labels: { [KEY]: 'never' } });
  t.equal(decide(app(['annotated'], { metadata: typo }), [never]).outcome, 'opted-out', 'as the selectors have it');
  const always = { metadata: { labels: { [KEY]: 'always' } } };
  t.equal(decide(app(['old'], always), [namespace('ns', undefined, typo)]).outcome, 'injected', "the Pod's label wins");
});

t.test('a key in the wrong place gives no first group, until the claim is annotated', async (t) => {
  const group = { 'paasgate.io/fs-group': 'none' };
  const onClaim = (metadata) => decide(app(['c']), [claim('ns/c', { storageClassName: 'file', metadata })]);
  for (const decision of [
    ...[{ labels: group }, { labels: { [KEY]: 'never' } }, { annotations: { [KEY]: 'never' } }].map(onClaim),
    ...[{ labels: group }, { annotations: group }].map((metadata) => decide(app(['fresh'], { metadata }))),
  ]) {
    t.strictSame([additionsOf(decision), decision.records, rulesOf(decision)], [[], [], ['invalid-label']]);
  }
  t.equal(onClaim({ labels: group, annotations: { 'paasgate.io/fs-group': '5' } }).group, 5);
  t.equal(decide(app(['annotated'], { metadata: { annotations: group } })).group, 3000);
});

t.test('a warning about no stored claim is an Event on the controller', async (t) => {
  const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web-1', uid: 'uid-1' };
  const subjects = (volume, changes = {}) => {
    const metadata = { ownerReferences: [{ ...owner, controller: true, ...changes }] };
    return decide(app([volume], { metadata })).events.map(({ subject }) => subject);
  };
  const ephemeral = { ephemeral: { volumeClaimTemplate: { spec: { storageClassName: 'none' } } } };
  for (const volume of ['absent', ephemeral, { csi: { driver: 'file.test' } }]) {
    t.strictSame(subjects(volume), [{ ...owner, namespace: 'ns' }]);
  }
  t.match(subjects('old'), { length: 1, 0: { kind: 'PersistentVolumeClaim' } });
  for (const field of Object.keys(owner)) t.strictSame(subjects('absent', { [field]: 'call us' }), [], 'no free text');
});

t.test('the advice works after the warned Pod has used the volume', async (t) => {
  const key = { secret: { secretName: 'ssh', defaultMode: 0o400 } };
  const user = pod('ns/warned', ['c']);
  for (const [volumes, before, advice] of [
    [['c'], [], /claim c does not exist.* paasgate.io\/fs-group: "(\d+)"$/],
    [['c', key], bound('c'), /readable by the group.* annotate pvc c paasgate.io\/fs-group=(\d+)$/],
    [['c'], bound('c', { watched: false }), /stop a database.* annotate pvc c paasgate.io\/fs-group=(\d+)$/],
  ]) {
    const [, group] = advice.exec(decide(app(volumes), before).warnings[0].message);
    const after = decide(app(volumes), [user, claim('ns/c', { storageClassName: 'file', group })]);
    t.strictSame([after.group, after.warnings], [65532, []]);
  }
});

t.test('correcting a typo is not enough once the Pod has used the volume, so the advice goes on', async (t) => {
  const labelled = (value: string) => app(['c'], { metadata: { labels: { [KEY]: value } } });
  const [{ message }] = decide(labelled('nwe'), bound('c')).warnings;
  const [, group] = /Correct it.* For a group, also .* annotate pvc c paasgate.io\/fs-group=(\d+)$/.exec(message);
  const after = (fields) =>
    decide(labelled('new'), [pod('ns/warned', ['c']), claim('ns/c', { storageClassName: 'file', ...fields })]);
  t.equal(after({}).outcome, 'existing-data');
  t.strictSame([after({ group }).group, after({ group }).warnings], [65532, []]);
});

t.test('the advice names the mistake, and what a team must replace', async (t) => {
  const metadata = { labels: { 'paasgate.io/fs-group': '5' } };
  const ephemeral = { ephemeral: { volumeClaimTemplate: { spec: { storageClassName: 'none' } } } };
  for (const [decision, advice] of [
    [decide(app(['old'])), /securityContext or run this, then recreate the Pod: kubectl/],
    [decide(app(['annotated', 'c']), bound('c', { group: 1 })), /Give them the same .* then recreate the Pod$/],
    [decide(app(['c']), bound('c', { group: 'x' })), /Correct it, then recreate the Pod$/],
    [decide(app(['c'], { hostUsers: false }), bound('c', { group: 70000 })), /Set a lower .* then recreate the Pod$/],
    [decide(app(['fresh'], { metadata })), /fs-group has no effect on a Pod.* then recreate the Pod$/],
    [
      decide(app(['c']), [claim('ns/c', { storageClassName: 'file', metadata })]),
      /claim c has paasgate.io\/inject or the label paasgate.io\/fs-group/,
    ],
    [decide(app([ephemeral])), /Make a new claim with another StorageClass, or have an admin/],
  ]) {
    t.match(decision.warnings[0].message, advice);
  }
});
