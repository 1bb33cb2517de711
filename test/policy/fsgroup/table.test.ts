import t from 'tap';
import { sizeOf } from '../../../src/policy/quantity.ts';
import { claim, csiDriver, namespace, persistentVolume, pod, storageClass } from '../../support/objects.ts';
import { bound, decide } from './facts.ts';

const app = (volumes, fields = {}) => pod('ns/app', volumes, fields);
const labelled = (value: string) => ({ labels: { 'paasgate.io/inject': value } });
const annotated = (annotations) => namespace('ns', undefined, { annotations });
const asRoot = { securityContext: {} };
const sshKey = { secret: { secretName: 'ssh', defaultMode: 0o400 } };
const template = (spec) => ({ ephemeral: { volumeClaimTemplate: { spec: { storageClassName: 'file', ...spec } } } });

/** Asserts the outcome and its reason, and that nothing is set, recorded or warned of beyond what is listed. */
function rules(t, name: string, decision, expected: string, { sets = [], records = [], warns = [] } = {}) {
  t.match(`${decision.outcome}: ${decision.reason}`, expected, name);
  const additions = decision.patch.filter(({ path }) => path.startsWith('/spec')).map(({ value }) => value);
  t.strictSame(
    { sets: additions, records: decision.records, warns: decision.warnings.map(({ rule }) => rule) },
    { sets, records, warns },
    name,
  );
}
const injects = (t, name: string, decision, group: number, origin: string, ...claims: string[]) =>
  rules(t, name, decision, `injected: ${origin}`, {
    sets: [group, 'OnRootMismatch'],
    records: claims.map((claim) => `${claim}=${group}`),
  });

t.test('hands off', async (t) => {
  for (const [name, decision, reason] of [
    [
      'a mirror Pod',
      decide(app(['fresh'], { metadata: { annotations: { 'kubernetes.io/config.mirror': '' } } })),
      'it is a mirror Pod',
    ],
    ['Windows', decide(app(['fresh'], { os: { name: 'windows' } })), 'a Windows Pod'],
    [
      'never on the Pod',
      decide(app(['fresh'], { metadata: labelled('never') }), [namespace('ns', undefined, labelled('always'))]),
      'the label',
    ],
    ['never on the Namespace', decide(app(['fresh']), [namespace('ns', undefined, labelled('never'))]), 'the label'],
    ['mode off', decide(app(['fresh']), [], { mode: 'off' }), 'fsGroup.mode is off'],
  ]) {
    rules(t, name, decision, `opted-out: ${reason}`);
    t.strictSame(decision.patch, [], 'not even an annotation');
  }
  const none = bound('c', { group: 'none' });
  rules(
    t,
    'none, over always',
    decide(app(['fresh', 'c'], { metadata: labelled('always') }), none),
    'opted-out: claim c has paasgate.io/fs-group: none',
  );
  rules(
    t,
    "none, over the Pod's own group",
    decide(app(['c'], { securityContext: { fsGroup: 1 } }), none),
    'opted-out: claim c',
  );
  injects(
    t,
    'none on a claim that is not affected',
    decide(app(['fresh', 'c']), bound('c', { group: 'none', volume: { driver: 'none.test' } })),
    65532,
    '',
    'fresh',
  );
});

t.test('the Pod has an fsGroup', async (t) => {
  const own = (volumes, fields = {}) => app(volumes, { securityContext: { fsGroup: 0, ...fields } });
  const KEPT = 'kept: the Pod has its own fsGroup 0';
  const sets = ['OnRootMismatch'];
  rules(t, '0 is a value', decide(own(['old'])), KEPT, { sets });
  rules(t, 'a policy stays', decide(own(['old'], { fsGroupChangePolicy: 'Always' })), KEPT);
  rules(t, 'the setting', decide(own(['old']), [], { addChangePolicy: false }), KEPT);
  rules(t, 'no walk, no policy', decide(own([{ csi: { driver: 'smb.csi.k8s.io' } }])), KEPT);
  const ignored = decide(own(['share']));
  rules(t, 'a volume that ignores it', ignored, KEPT, { warns: ['group-ignored'] });
  t.match(
    ignored.warnings[0].message,
    'fsGroup 0 will not apply to claim share: driver none.test has fsGroupPolicy None',
  );
  rules(t, 'unless it is only read', decide(own([{ csi: { driver: 'none.test', readOnly: true } }])), KEPT);
  const changed = decide(own(['annotated']));
  rules(t, 'another number', changed, KEPT, { sets, records: ['annotated=0'], warns: ['group-changed'] });
  t.match(
    changed.warnings[0].message,
    /replaces group 3000 of claim annotated.* If you did not mean that, set fsGroup to 3000/,
  );
  rules(t, 'the same number', decide(own(['c']), bound('c', { group: 0 })), KEPT, { sets });
});

t.test('a missing claim', async (t) => {
  rules(
    t,
    'even beside a annotated one',
    decide(app(['annotated', 'lost'])),
    'claim-missing: claim lost does not exist',
    { warns: ['claim-missing'] },
  );
  t.match(
    decide(app(['visit example.org'])).reason,
    'claim (invalid name) does not',
    'no free text gets into an Event',
  );
});

t.test('no affected volume', async (t) => {
  const decision = decide(app(['share']));
  rules(
    t,
    'non-root',
    decision,
    'no-affected-volume: Non-root container app may be unable to write to claim share, and fsGroup cannot help: driver none.test has fsGroupPolicy None',
    { warns: ['locked-out'] },
  );
  t.match(decision.events, [{ subject: { kind: 'PersistentVolumeClaim', name: 'share' }, message: '[locked-out]' }]);
  t.match(decision.patch.at(-1), { path: '/metadata/annotations' }, 'a warning goes into the annotation');
  for (const [name, object] of [
    ['root', app(['share'], asRoot)],
    ['a read-only mount', app(['share'], { container: { volumeMounts: [{ name: 'v0', readOnly: true }] } })],
    ['not CSI', app([{ nfs: {} }, { emptyDir: {} }])],
  ]) {
    const { patch, ...result } = decide(object);
    t.match(result, { outcome: 'no-affected-volume', reason: 'would reach no volume', warnings: { length: 0 } }, name);
    t.notMatch(JSON.stringify(patch), /spec|annotations/, name);
  }
});

t.test('private files', async (t) => {
  const items = (...modes) => ({ items: modes.map((mode) => ({ mode })) });
  for (const [name, volume] of [
    ['a Secret', sshKey],
    ['one item of a ConfigMap', { configMap: items(0o644, 0o600) }],
    ['downwardAPI', { downwardAPI: { defaultMode: 0o604, ...items(undefined) } }],
    ['a projected item', { projected: { sources: [{ secret: items(0o400) }] } }],
    ['a projected default', { projected: { defaultMode: 0o600, sources: [{ serviceAccountToken: {} }] } }],
  ]) {
    rules(t, name, decide(app(['fresh', volume])), 'private-files: it would make the files of volume v1 readable', {
      warns: ['private-files'],
    });
  }
  injects(
    t,
    'items that override the default',
    decide(app(['fresh', { secret: { defaultMode: 0o400, ...items(0o440) } }])),
    65532,
    '',
    'fresh',
  );
  injects(
    t,
    'not mounted',
    decide(app(['fresh', sshKey], { container: { volumeMounts: [{ name: 'v0' }] } })),
    65532,
    '',
    'fresh',
  );
  injects(t, 'a number outweighs it', decide(app(['annotated', sshKey])), 3000, 'the group of claim');
});

t.test('a volume that may hold data', async (t) => {
  const unbound = (fields) => claim('ns/c', { storageClassName: 'file', ...fields });
  const spare = (fields) => persistentVolume('spare', { driver: 'file.test', storageClassName: 'file', ...fields });
  const [young, youngVolume] = bound('c');
  const withVolume = (metadata, spec = {}) => [
    young,
    { ...youngVolume, metadata: { ...youngVolume.metadata, ...metadata }, spec: { ...youngVolume.spec, ...spec } },
  ];
  const scheduled = { annotations: { 'volume.kubernetes.io/selected-node': 'worker-1' } };
  const NOT_FOR_IT = 'its PersistentVolume was not provisioned for it';
  for (const [cause, objects] of [
    ['no StorageClass provisions it', [unbound({ storageClassName: '' })]],
    ['no StorageClass provisions it', [unbound({ storageClassName: 'unknown' })]],
    [
      'on this cluster no volume of driver nfs.csi.k8s.io counts as new',
      [
        storageClass('nfs', 'nfs.csi.k8s.io'),
        csiDriver('nfs.csi.k8s.io', 'File'),
        unbound({ storageClassName: 'nfs' }),
      ],
    ],
    ['it has a data source', [unbound({ dataSource: { kind: 'VolumeSnapshot' } })]],
    ['it has a data source', [unbound({ dataSourceRef: { kind: 'Populator' } })]],
    ['it has a selector', [unbound({ selector: {} })]],
    [
      'it is marked with velero.io/restore-name',
      [unbound({ metadata: { labels: { 'velero.io/restore-name': 'r' } } })],
    ],
    ['it names a PersistentVolume', [unbound({ volumeName: 'elsewhere' })]],
    ['it could bind an existing PersistentVolume', [unbound({}), spare({ capacity: { storage: '1024Mi' } })]],
    [
      'it could bind an existing PersistentVolume',
      [unbound({}), spare({ storageClassName: 'other', claimRef: { namespace: 'ns', name: 'c' } })],
    ],
    [NOT_FOR_IT, withVolume({ annotations: {} })],
    [NOT_FOR_IT, [bound('c', { volumeName: 'imported' })[0], withVolume({ name: 'imported' })[1]]],
    [NOT_FOR_IT, withVolume({}, { claimRef: { namespace: 'ns', name: 'c', uid: 'an-earlier-claim' } })],
    ['paasgate has not watched it since it was bound', bound('c', { watched: false })],
    ['Pod earlier already mounts it', [bound('c'), { ...pod('ns/earlier', ['c']), status: { phase: 'Succeeded' } }]],
    ['a Pod that is gone has had it', bound('c', { metadata: scheduled })],
    ['Pod earlier already mounts it', [unbound({}), pod('ns/earlier', ['c'], { securityContext: { fsGroup: 5 } })]],
  ]) {
    rules(t, cause, decide(app(['c']), objects), `existing-data: claim c may hold data (${cause})`, {
      warns: ['existing-data'],
    });
  }
  for (const [name, objects] of [
    ['scheduled, and never provisioned', [unbound({ metadata: scheduled })]],
    ['provisioned, and never used', bound('c')],
    ['awaited by an earlier Pod of the same name', [unbound({}), pod('ns/app', ['c'])]],
    ['provisioned, and not bound yet', bound('c', { volumeName: undefined })],
    ['a spare that is too small', [unbound({}), spare({ capacity: { storage: '1G' } })]],
    ['a spare with other modes', [unbound({}), spare({ accessModes: ['ReadOnlyMany'] })]],
    ['a spare that is a block device', [unbound({}), spare({ volumeMode: 'Block' })]],
    ['a released spare', [unbound({}), spare({ claimRef: { namespace: 'ns', name: 'c', uid: 'an-earlier-claim' } })]],
  ]) {
    injects(t, name, decide(app(['c']), objects), 65532, '', 'c');
  }
  const mixed = decide(app(['annotated', 'fresh', 'old']));
  rules(
    t,
    'one such volume stops the whole Pod',
    mixed,
    'kubectl -n ns annotate pvc fresh old paasgate.io/fs-group=3000',
    {
      warns: ['existing-data'],
    },
  );
  rules(
    t,
    'inline',
    decide(app([{ csi: { driver: 'file.test' } }])),
    `add "fsGroup: 65532" to the Pod's spec.securityContext`,
    {
      warns: ['existing-data'],
    },
  );
  rules(t, 'a template with a source', decide(app([template({ dataSource: {} })])), '(it has a data source)', {
    warns: ['existing-data'],
  });
  injects(t, 'a plain template, with no claim to record on', decide(app([template({})])), 65532, '');
  rules(
    t,
    "a Namespace's group opts nothing in",
    decide(app(['old']), [annotated({ 'paasgate.io/fs-group': '5' })]),
    'fs-group=5',
    { warns: ['existing-data'] },
  );
});

t.test('existing data behind a template, or a class that hides its driver', async (t) => {
  const warns = ['existing-data'];
  const spare = persistentVolume('spare', { driver: 'file.test', storageClassName: 'file' });
  const named = app([template({ volumeName: 'spare' })]);
  rules(t, 'a template that names a volume', decide(named, [spare]), 'was not provisioned for it', { warns });
  rules(t, 'or one that is yet to come', decide(named), 'it names a PersistentVolume', { warns });
  rules(t, 'a template that could bind one', decide(app([template({})]), [spare]), 'it could bind', { warns });

  const kept = persistentVolume('kept', { driver: 'file.test', claimRef: { namespace: 'ns', name: 'app-v0' } });
  rules(t, 'or for whose claim one is kept', decide(app([template({})]), [kept]), 'it could bind', { warns });

  const owner = (fields) => [bound('job-v0'), pod('ns/job', [template({})], fields)];
  rules(t, "another Pod's ephemeral claim", decide(app(['job-v0']), owner(asRoot)), 'Pod job already', { warns });
  const injected = owner({
    metadata: { labels: { 'paasgate.io/injected-group': '7' } },
    securityContext: { fsGroup: 7 },
  });
  injects(t, 'which keeps the group that it got', decide(app(['job-v0']), injected), 7, '');

  const clone = [storageClass('bare', 'bare.test'), claim('ns/c', { storageClassName: 'bare', dataSource: {} })];
  rules(t, 'a clone with no CSIDriver object', decide(app(['fresh', 'c']), clone), 'it has a data source', { warns });
});

t.test('a volume that is filled without a data source', async (t) => {
  const warns = ['existing-data'];
  const ofClass = (parameters) => [
    storageClass('x', 'file.test', parameters),
    claim('ns/c', { storageClassName: 'x' }),
  ];
  const marked = (annotations) => [claim('ns/c', { storageClassName: 'file', metadata: { annotations } })];
  for (const key of ['fromBackup', 'dataSource', 'backingImage', 'example.com/restoreFrom']) {
    rules(t, key, decide(app(['c']), ofClass({ [key]: 'x' })), `its StorageClass has the parameter ${key}`, { warns });
  }
  for (const key of ['trident.netapp.io/cloneFromPVC', 'trident.netapp.io/shareFromPVC', 'example.com/import-url']) {
    rules(t, key, decide(app(['c']), marked({ [key]: 'x' })), `it is marked with ${key}`, { warns });
  }
  injects(t, 'an empty parameter', decide(app(['c']), ofClass({ fromBackup: '' })), 65532, '', 'c');
  injects(
    t,
    'a key that only looks so',
    decide(app(['c']), marked({ 'purestorage.com/important': 'x' })),
    65532,
    '',
    'c',
  );
});

t.test("a clone takes its source's group", async (t) => {
  const warns = ['existing-data'];
  const dataSource = (name: string) => ({ kind: 'PersistentVolumeClaim', name });
  const unbound = (fields) => [claim('ns/c', { storageClassName: 'file', ...fields })];
  const clone = { dataSource: dataSource('annotated') };
  injects(t, 'before it is bound', decide(app(['c']), unbound(clone)), 3000, 'the group of claim c');
  injects(t, 'and after', decide(app(['c']), bound('c', clone)), 3000, 'the group of claim c');
  for (const [name, objects] of [
    ['not if the source has none', unbound({ dataSource: dataSource('old') })],
    ['or got it after the copy', [bound('c', { dataSource: dataSource('old') }), bound('old', { group: 5 })]],
    ['or is in another namespace', unbound({ dataSourceRef: { ...dataSource('annotated'), namespace: 'other' } })],
    ['nor if a Pod may have written to the copy', bound('c', { ...clone, watched: false })],
  ]) {
    rules(t, name, decide(app(['c']), objects), 'it has a data source', { warns });
  }
});

t.test('what a decision holds does not multiply', async (t) => {
  const many = (make) => Array.from({ length: 200 }, (_, index) => make(index));
  const twins = decide(app(many(() => ({ name: 'twin', persistentVolumeClaim: { claimName: 'fresh' } }))));
  t.equal(twins.volumes.length, 1, 'volumes of one name, by their mounts');
  const spare = (name, driver) => persistentVolume(name, { driver, storageClassName: 'none' });
  const spares = [...many((index) => spare(`spare-${index}`, 'none.test')), spare('walked', 'file.test')];
  const { outcome, volumes } = decide(app(many(() => 'share')), spares);
  t.equal(outcome, 'existing-data', 'the one spare that would be walked is found');
  t.equal(volumes[0].binding.candidates.length, 2, 'volumes, by the spares that they could bind');
});

t.test('always skips the cautions', async (t) => {
  injects(
    t,
    'on the Pod',
    decide(app(['old', sshKey], { container: { securityContext: { runAsUser: 0 } }, metadata: labelled('always') })),
    65532,
    '',
    'old',
  );
  injects(
    t,
    'on the Namespace',
    decide(app(['old']), [namespace('ns', undefined, labelled('always'))]),
    65532,
    '',
    'old',
  );
  rules(
    t,
    'but not a volume that ignores the group',
    decide(app(['share'], { metadata: labelled('always') })),
    'no-affected-volume',
    {
      warns: ['locked-out'],
    },
  );
});

t.test('no one valid group', async (t) => {
  const warns = ['invalid-group'];
  rules(
    t,
    'two numbers',
    decide(app(['annotated', 'c']), bound('c', { group: 1 })),
    'group-conflict: a Pod has one group, but claim annotated has 3000, claim c has 1',
    { warns: ['group-conflict'] },
  );
  for (const group of ['', 'None', '-1', '1e3', '0x10', '2147483648']) {
    rules(
      t,
      `"${group}"`,
      decide(app(['c']), bound('c', { group })),
      'invalid-group: the annotation paasgate.io/fs-group on claim c must be a number',
      { warns },
    );
  }
  rules(
    t,
    'on the Namespace',
    decide(app(['fresh']), [annotated({ 'paasgate.io/fs-group': 'x' })]),
    'on namespace ns must be a number',
    { warns },
  );
  rules(
    t,
    'in a user namespace',
    decide(app(['c'], { hostUsers: false }), bound('c', { group: 65536 })),
    'with hostUsers: false a group must be at most 65535',
    { warns },
  );
  injects(t, 'up to its limit', decide(app(['c'], { hostUsers: false }), bound('c', { group: 65535 })), 65535, '');
});

t.test('the group, in order', async (t) => {
  const runsAs = { securityContext: { runAsUser: 1, runAsGroup: 44 } };
  const uids = { 'openshift.io/sa.scc.uid-range': '1000680000/10000' };
  const groups = { ...uids, 'openshift.io/sa.scc.supplemental-groups': '2000-2999,5000/10' };
  const all = { ...groups, 'paasgate.io/fs-group': '0' };
  injects(
    t,
    "the claims'",
    decide(app(['fresh', 'annotated', 'fresh'], runsAs), [annotated(all)]),
    3000,
    'the group of claim annotated',
    'fresh',
  );
  injects(t, "the Namespace's", decide(app(['fresh'], runsAs), [annotated(all)]), 0, "the namespace's group", 'fresh');
  injects(t, "OpenShift's groups", decide(app(['fresh'], runsAs), [annotated(groups)]), 2000, 'OpenShift', 'fresh');
  injects(t, "OpenShift's users", decide(app(['fresh'], runsAs), [annotated(uids)]), 1000680000, 'OpenShift', 'fresh');
  injects(t, 'a shared runAsGroup', decide(app(['fresh'], runsAs)), 44, "the containers' runAsGroup", 'fresh');
  const other = { name: 'i', securityContext: { runAsGroup: 45 }, volumeMounts: [{ name: 'v0' }] };
  injects(
    t,
    'not two',
    decide(app(['fresh'], { ...runsAs, initContainers: [other] })),
    65532,
    "the cluster's default",
    'fresh',
  );
  injects(
    t,
    'not 0',
    decide(app(['fresh'], { securityContext: { runAsUser: 1, runAsGroup: 0 } }), [], { default: 7 }),
    7,
    "the cluster's default",
    'fresh',
  );

  const injected = {
    securityContext: { fsGroup: 9 },
    metadata: {
      labels: { 'paasgate.io/injected-group': '9' },
      annotations: { 'paasgate.io/fs-group-claims': 'uid-fresh' },
    },
  };
  injects(
    t,
    'that of a Pod whose record is on its way',
    decide(app(['fresh'], runsAs), [pod('ns/first', ['fresh'], injected)]),
    9,
    'the group of claim fresh',
  );
  rules(
    t,
    'a policy stays',
    decide(app(['annotated'], { securityContext: { fsGroupChangePolicy: 'Always' } })),
    'injected',
    { sets: [3000] },
  );
});

t.test('warn mode', async (t) => {
  const warn = (object) => decide(object, [], { mode: 'warn' });
  const preview = warn(app(['fresh']));
  rules(t, 'row 9', preview, "would-inject: the cluster's default", { warns: ['would-inject'] });
  t.match(preview.events, [{ subject: { name: 'fresh' }, message: 'Would set fsGroup 65532' }]);
  rules(t, 'row 2', warn(app(['annotated'], { securityContext: { fsGroup: 1 } })), 'kept', {
    warns: ['would-inject', 'group-changed'],
  });
  t.match(warn(app(['old'])), { patch: { length: 0 }, events: [{ message: '[existing-data]' }] });
});

t.test('quantities', async (t) => {
  t.strictSame(
    ['1', '1k', '1Ki', '1.5G', '2Ti', '1e3', '1E', '500m', 5, 'lots'].map((text) => sizeOf(text)),
    [1, 1000, 1024, 1.5e9, 2 ** 41, 1000, 1e18, 0.5, 5, 0],
  );
});
