import t from 'tap';
import { claim, csiDriver, persistentVolume, pod, storageClass } from '../../support/objects.ts';
import { bound, decide } from './facts.ts';

function predicts(t, volume, objects, action: string, reason: string | RegExp, name: string) {
  t.match(decide(pod('ns/app', [volume]), objects).volumes[0].reach, { action, reason }, `${name}: ${action}`);
}

t.test('every cell of the table', async (t) => {
  const DEFAULT = 'ReadWriteOnceWithFSType';
  const NO_OBJECT = `no CSIDriver object, which means ${DEFAULT}`;
  const wrongMode = ['ignore', 'the access mode is not ReadWriteOnce'];
  for (const [driver, fsType, policy, once, many] of [
    ['file.test', 'ext4', 'fsGroupPolicy File', ['walk'], ['walk']],
    ['file.test', undefined, 'fsGroupPolicy File', ['walk'], ['walk']],
    ['none.test', 'ext4', 'fsGroupPolicy None', ['ignore'], ['ignore']],
    ['none.test', undefined, 'fsGroupPolicy None', ['ignore'], ['ignore']],
    ['rwo.test', 'ext4', `fsGroupPolicy ${DEFAULT}`, ['walk', 'ReadWriteOnce with an fsType'], wrongMode],
    ['rwo.test', undefined, `fsGroupPolicy ${DEFAULT}`, ['ignore', 'has no fsType'], wrongMode],
    ['absent.test', 'ext4', NO_OBJECT, ['walk', 'ReadWriteOnce with an fsType'], wrongMode],
    ['absent.test', undefined, NO_OBJECT, ['ignore', 'has no fsType'], wrongMode],
  ]) {
    const columns = {
      ReadWriteOnce: once,
      ReadWriteOncePod: once,
      inline: once,
      ReadWriteMany: many,
      ReadOnlyMany: many,
    };
    for (const [mode, [action, detail = '']] of Object.entries(columns)) {
      const volume = mode === 'inline' ? { csi: { driver, fsType } } : 'c';
      const objects = bound('c', { volume: { driver, fsType, accessModes: [mode] } });
      predicts(
        t,
        volume,
        objects,
        action,
        new RegExp(`^driver ${driver} has ${policy}.*${detail}$`),
        `${driver} ${fsType} ${mode}`,
      );
    }
  }
});

t.test('bound claims and inline volumes', async (t) => {
  const on = (volume) => bound('c', { volume });
  const plugin = (fields) => on({ driver: undefined, ...fields });
  const rwo = { driver: 'rwo.test', fsType: 'xfs' };
  for (const [name, volume, objects, action, reason] of [
    [
      "the volume's modes count, and one RWO is enough",
      'c',
      bound('c', {
        accessModes: ['ReadWriteMany'],
        volume: { ...rwo, accessModes: ['ReadWriteMany', 'ReadWriteOnce'] },
      }),
      'walk',
      'ReadWriteOnce with',
    ],
    [
      'readOnly on the source',
      { persistentVolumeClaim: { claimName: 'old', readOnly: true } },
      [],
      'ignore',
      'readOnly',
    ],
    ['readOnly on an inline source', { csi: { driver: 'file.test', readOnly: true } }, [], 'ignore', 'readOnly'],
    ['readOnly on the PersistentVolume', 'c', plugin({ csi: { driver: 'file.test', readOnly: true } }), 'walk', 'File'],
    [
      'a CSIDriver with no policy',
      'c',
      [on({ driver: 'bare.test' }), csiDriver('bare.test')].flat(),
      'ignore',
      'fsGroupPolicy ReadWriteOnceWithFSType',
    ],
    [
      'a driver that takes the group',
      'c',
      [on({ driver: 'smb.csi.k8s.io' }), csiDriver('smb.csi.k8s.io', 'None')].flat(),
      'delegate',
      'applies the group itself',
    ],
    ['raw block', 'c', on({ volumeMode: 'Block' }), 'ignore', 'raw block'],
    ['nfs', 'c', plugin({ nfs: {} }), 'ignore', 'leaves nfs volumes alone'],
    ['hostPath', { hostPath: {} }, [], 'ignore', 'leaves hostPath volumes alone'],
    ['local', 'c', plugin({ local: {} }), 'walk', 'walks local'],
    ['iscsi', { iscsi: {} }, [], 'walk', 'walks iscsi'],
    ['fc', 'c', plugin({ fc: {} }), 'walk', 'walks fc'],
    [
      'a migrated type',
      'c',
      [plugin({ awsElasticBlockStore: {} }), csiDriver('ebs.csi.aws.com', 'File')].flat(),
      'walk',
      'driver ebs.csi.aws.com has fsGroupPolicy File',
    ],
    ['a type of the future', 'c', plugin({ hologram: {} }), 'maybe', 'not known'],
  ]) {
    predicts(t, volume, objects, action, reason, name);
  }
  const readOnlyMount = pod('ns/app', ['old'], { container: { volumeMounts: [{ name: 'v0', readOnly: true }] } });
  t.equal(decide(readOnlyMount).volumes[0].reach.action, 'walk', 'readOnly on the mount does not stop the walk');
  t.strictSame(
    decide(pod('ns/app', ['old'], { container: { volumeMounts: [] } })).volumes,
    [],
    'a volume that nothing mounts is untouched',
  );
});

t.test('unbound claims and templates go by their class', async (t) => {
  const under = (provisioner: string, parameters = {}, fields = {}) => [
    storageClass('k', provisioner, parameters),
    claim('ns/c', { storageClassName: 'k', ...fields }),
  ];
  const LOCAL_PATH = 'rancher.io/local-path';
  const typed = (volumeType: string) => ({ metadata: { annotations: { volumeType } } });
  const localByDefault = storageClass('k', LOCAL_PATH, {}, { annotations: { defaultVolumeType: 'local' } });
  const byDefault = (name: string, driver: string, age: number) =>
    storageClass(
      name,
      driver,
      {},
      {
        creationTimestamp: new Date(Date.UTC(2026, 0, 1, 0, -age)).toISOString(),
        annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' },
      },
    );
  const defaults = [byDefault('a', 'file.test', 9), byDefault('b', 'none.test', 1), byDefault('c', 'file.test', 5)];
  for (const [name, volume, objects, action, reason] of [
    ['the CSI key', 'c', under('rwo.test', { 'csi.storage.k8s.io/fstype': 'xfs' }), 'walk', 'with an fsType'],
    ['the plain key, in any case', 'c', under('absent.test', { fsType: 'xfs' }), 'walk', 'with an fsType'],
    ['no fstype', 'c', under('rwo.test'), 'maybe', 'the provisioner may set an fsType'],
    ["the claim's modes", 'c', under('rwo.test', {}, { accessModes: ['ReadWriteMany'] }), 'ignore', 'access mode'],
    ['a provisioner that may not be CSI', 'c', under('homemade.test'), 'ignore', 'no CSIDriver object and no fstype'],
    [
      'a migrated provisioner',
      'c',
      [...under('kubernetes.io/gce-pd'), csiDriver('pd.csi.storage.gke.io', 'None')],
      'ignore',
      'driver pd.csi.storage.gke.io',
    ],
    ['one that cannot be', 'c', under('example.com/nfs'), 'ignore', 'is no CSI driver'],
    ['unless it makes disks', 'c', under('example.com/iscsi', { fsType: 'xfs' }), 'maybe', 'is no CSI driver'],
    ["a driver's default fsType", 'c', under('ebs.csi.aws.com'), 'walk', 'with an fsType'],
    ['a driver that takes the group', 'c', under('blob.csi.azure.com'), 'delegate', 'applies the group itself'],
    ['local-path', 'c', under(LOCAL_PATH), 'ignore', 'hostPath'],
    ["with the claim's type", 'c', under(LOCAL_PATH, {}, typed('local')), 'walk', 'walks local'],
    ["with the class's", 'c', [under(LOCAL_PATH)[1], localByDefault], 'walk', 'walks local'],
    ['with both', 'c', [under(LOCAL_PATH, {}, typed('hostPath'))[1], localByDefault], 'ignore', 'hostPath'],
    ['a block claim', 'c', under('file.test', {}, { volumeMode: 'Block' }), 'ignore', 'raw block'],
    ['no provisioner', 'c', under('kubernetes.io/no-provisioner'), 'maybe', 'not known yet'],
    ['the newest default', 'c', [...defaults, claim('ns/c')], 'ignore', 'none.test'],
    [
      'an empty class name is static',
      'c',
      [...defaults, claim('ns/c', { storageClassName: '' })],
      'maybe',
      'not known yet',
    ],
    [
      'a static claim goes by what it could bind',
      'c',
      [claim('ns/c', { storageClassName: '' }), persistentVolume('p', { nfs: {} })],
      'ignore',
      'nfs',
    ],
    [
      'an existing volume outweighs a harmless class',
      'c',
      [...under('none.test'), persistentVolume('p', { storageClassName: 'k', local: {} })],
      'walk',
      'local',
    ],
    ['a template', { ephemeral: { volumeClaimTemplate: { spec: { storageClassName: 'file' } } } }, [], 'walk', 'File'],
  ]) {
    predicts(t, volume, objects, action, reason, name);
  }
});
