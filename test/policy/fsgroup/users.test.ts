// Who needs a group, and who must not be warned.
import t from 'tap';
import { claim, csiDriver, namespace, persistentVolume, pod, storageClass } from '../../support/objects.ts';
import { bound, decide } from './facts.ts';

const USERS = { root: 'root', grafana: 'non-root' };
const WRITES = [{ name: 'v0' }];
const READS = [{ name: 'v0', readOnly: true }];
const TOKEN = { projected: { sources: [{ serviceAccountToken: {} }] } };
const NEW = { labels: { 'paasgate.io/inject': 'new' } };
const run = (image: string, volumeMounts = WRITES, fields = {}) => ({ name: image, image, volumeMounts, ...fields });
const as = (runAsUser: number, more = {}) => ({ securityContext: { runAsUser, ...more } });

function judge(volumes, containers, { objects = [], settings = {}, ...spec } = {}) {
  return decide(pod('ns/app', volumes, { securityContext: {}, containers, ...spec }), objects, settings, USERS);
}
/** The outcome, the warnings, and the images that were looked up. */
const summary = ({ outcome, warnings, asked }) =>
  [outcome, ...warnings.map(({ rule }) => `!${rule}`), ...asked.map((image) => `?${image}`)].join(' ');
function expect(t, cases: Record<string, [object, string]>) {
  for (const [name, [decision, expected]] of Object.entries(cases)) t.equal(summary(decision), expected, name);
}

t.test("a container's user is the manifest's, else the admin's, else the image's", async (t) => {
  const nonRoot = (runAsNonRoot: boolean) => ({ securityContext: { runAsNonRoot } });
  const settings = { nonRootImages: ['docker.io/library/r*'] };
  expect(t, {
    runAsUser: [judge(['fresh'], [run('root')], as(1)), 'injected'],
    runAsNonRoot: [judge(['fresh'], [run('root')], nonRoot(true)), 'injected'],
    "the container's wins": [judge(['fresh'], [run('grafana', WRITES, as(0))], as(1)), 'may-run-as-root'],
    'false says nothing': [judge(['fresh'], [run('grafana', WRITES, nonRoot(false))]), 'injected ?grafana'],
    'a pattern': [judge(['fresh'], [run('root')], { settings }), 'injected'],
    'but not over the manifest': [judge(['fresh'], [run('root')], { settings, ...as(0) }), 'may-run-as-root'],
    'a root image': [judge(['fresh'], [run('root')]), 'may-run-as-root ?root'],
    'an unknown one': [judge(['fresh'], [run('private')]), 'unknown-user !unknown-user ?private'],
    'a bystander': [judge(['fresh'], [run('root'), run('grafana', [])]), 'may-run-as-root ?root'],
    'a reader beside a writer': [judge(['fresh'], [run('root'), run('grafana', READS)]), 'may-run-as-root ?root'],
    'a reader that comes first': [judge(['fresh'], [run('grafana', READS)]), 'injected ?grafana'],
    'a claim with a group': [judge(['annotated', 'fresh'], [run('private')]), 'injected'],
    'a Pod with a group': [judge(['fresh'], [run('private')], { securityContext: { fsGroup: 1 } }), 'kept'],
    'existing data, non-root': [judge(['old'], [run('grafana')]), 'existing-data !existing-data ?grafana'],
    'existing data, unknown': [judge(['old'], [run('private')]), 'may-run-as-root ?private'],
    'storage that ignores a group': [judge(['share'], [run('grafana')]), 'no-affected-volume !locked-out ?grafana'],
  });
  t.match(judge(['old'], [run('private')]).reason, /is not known.* annotate pvc old/, 'the Pod has the next step');
});

t.test('the label new', async (t) => {
  const objects = [namespace('ns', undefined, NEW)];
  const never = [namespace('ns', undefined, { labels: { 'paasgate.io/inject': 'never' } })];
  expect(t, {
    'on the Pod': [judge(['fresh'], [run('private')], { metadata: NEW }), 'injected'],
    'on the Namespace': [judge(['fresh'], [run('root')], { objects, ...as(0) }), 'injected'],
    'over never': [judge(['fresh'], [run('root')], { metadata: NEW, objects: never }), 'injected'],
    'spares data': [judge(['old'], [run('grafana')], { objects }), 'existing-data !existing-data'],
  });
});

t.test('a root init container sets the owner', async (t) => {
  const after = (init, volumes = ['fresh']) =>
    judge(volumes, [run('grafana', WRITES, as(1))], { initContainers: [init] });
  expect(t, {
    declared: [after(run('grafana', WRITES, as(0))), 'sets-owner'],
    'by its image': [after(run('root')), 'sets-owner ?root'],
    'also where a group is ignored': [after(run('root'), ['share']), 'no-affected-volume ?root'],
    'not as a reader': [after(run('root', READS)), 'injected'],
    'not as a sidecar': [after(run('root', WRITES, { restartPolicy: 'Always' })), 'injected'],
    'not on a claim with a group': [after(run('root'), ['annotated']), 'injected'],
  });
});

t.test('a root container keeps its token', async (t) => {
  const beside = (other, volume = 'fresh') => judge([volume, TOKEN], [run('grafana', WRITES, as(1)), other]);
  const token = [{ name: 'v1' }];
  expect(t, {
    'if it can change its user': [beside(run('root', token)), 'token-access !token-access ?root'],
    'not without the capability': [beside(run('root', token, as(0, { capabilities: { drop: ['ALL'] } }))), 'injected'],
    'or without a token': [beside(run('root', [])), 'injected'],
    "a claim's group comes first": [beside(run('root', token), 'annotated'), 'injected'],
  });
});

t.test('storage that any user can write to draws no warning', async (t) => {
  const SHARED = { accessModes: ['ReadWriteMany'] };
  const on = (driver: string, parameters = {}, fields = SHARED, spec = {}) => {
    const objects = [
      csiDriver(driver),
      storageClass('k', driver, parameters),
      claim('ns/c', { storageClassName: 'k', ...fields }),
    ];
    return judge(['c'], [run('grafana')], { objects, ...spec });
  };
  const efs = (volumeHandle: string) => [
    claim('ns/c', { volumeName: 'p', ...SHARED }),
    persistentVolume('p', { csi: { driver: 'efs.csi.aws.com', volumeHandle }, ...SHARED }),
  ];
  const provisioned = [
    storageClass('k', 'driver.longhorn.io'),
    bound('c', { storageClassName: 'k', ...SHARED, volume: { driver: 'driver.longhorn.io', ...SHARED } }),
  ];
  const accessPoint = { provisioningMode: 'efs-ap' };
  const LOCKED_OUT = 'no-affected-volume !locked-out ?grafana';
  expect(t, {
    'an access point': [on('efs.csi.aws.com', accessPoint), 'no-affected-volume'],
    'with an fsGroup': [on('efs.csi.aws.com', accessPoint, SHARED, { securityContext: { fsGroup: 1 } }), 'kept'],
    'a static one': [judge(['c'], [run('grafana')], { objects: efs('fs-1::fsap-2') }), 'no-affected-volume'],
    'but not a whole file system': [judge(['c'], [run('grafana')], { objects: efs('fs-1') }), LOCKED_OUT],
    'shared Longhorn': [on('driver.longhorn.io'), 'no-affected-volume'],
    'once it is bound': [judge(['c'], [run('grafana')], { objects: provisioned }), 'no-affected-volume'],
    'an unknown driver': [on('other.test'), LOCKED_OUT],
    'one that takes a group, with data': [on('file.csi.azure.com', { shareName: 'x' }), 'not-needed'],
  });
});

t.test('none ends every warning', async (t) => {
  const annotations = { 'paasgate.io/fs-group': 'none' };
  const byClass = (driver: string, fields = {}) => [
    storageClass('k', driver, {}, { annotations }),
    claim('ns/c', { storageClassName: 'k', ...fields }),
  ];
  const byClaim = [claim('ns/c', { storageClassName: 'none', group: 'none' })];
  const own = { securityContext: { fsGroup: 1 } };
  const under = (objects, spec = {}) => judge(['c'], [run('grafana')], { objects, ...spec });
  expect(t, {
    'on a class': [under(byClass('file.test')), 'opted-out'],
    "over the claim's number": [under(byClass('file.test', { group: 5 })), 'opted-out'],
    'on a class that ignores a group': [under(byClass('none.test')), 'no-affected-volume'],
    'and a Pod that has one': [under(byClass('none.test'), own), 'kept'],
    'on a claim': [under(byClaim), 'no-affected-volume'],
    'and such a Pod': [under(byClaim, own), 'kept'],
  });
});

t.test('a volume that is only read draws no offer to make it writable', async (t) => {
  t.equal(summary(judge(['old'], [run('grafana', READS)])), 'not-needed');
  const both = [run('grafana', [...READS, { name: 'v1' }])];
  const [{ message }] = judge(['old', 'fresh'], both).warnings;
  t.match(
    message,
    /To spare them, add "readOnly: true" beside claimName in volume v0\. Then .* annotate pvc fresh \S+$/,
  );
  const spared = [{ persistentVolumeClaim: { claimName: 'old', readOnly: true } }, 'annotated'];
  t.equal(summary(judge(spared, both)), 'injected', 'and the advice works');
});

t.test('OpenShift', async (t) => {
  const objects = [namespace('ns', undefined, { annotations: { 'openshift.io/sa.scc.uid-range': '7000/100' } })];
  const withGroup = (volume: string, fsGroup: number) =>
    judge([volume], [run('root')], { objects, ...as(7000, { fsGroup }) });
  expect(t, {
    "its group over a claim's": [withGroup('annotated', 7000), 'kept'],
    'where a group is ignored': [withGroup('share', 7000), 'kept !locked-out'],
    "a team's own": [withGroup('share', 5), 'kept !group-ignored'],
  });
  t.notMatch(withGroup('share', 7000).warnings[0].message, '7000');
});
