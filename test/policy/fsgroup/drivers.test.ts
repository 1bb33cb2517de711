import t from 'tap';
import { driverNamed, fillingMark, fillingParameter, writableVolumes } from '../../../src/policy/fsgroup/drivers.ts';

t.test('class parameters that may bring data', async (t) => {
  for (const [key, value, fills] of [
    ['fromBackup', 's3://bucket?backup=b', true],
    ['fromBackup', '', false],
    ['backingImage', 'base', true],
    ['subDir', 'shared', true],
    ['subdir', '${pvc.metadata.namespace}/${pvc.metadata.name}', true],
    ['subDir', '${pvc.metadata.name}-${pv.metadata.name}', false],
    ['pathPattern', '{{ .PVC.Namespace }}/{{ .PVC.Name }}', true],
    ['pathPattern', '{{ .PVC.Namespace }}/{{ .PVName }}', false],
    ['shareName', 'team', true],
    ['shareNamePrefix', 'team', false],
    ['reuseAccessPoint', 'true', true],
    ['reuseAccessPoint', 'false', false],
    ['ensureUniqueDirectory', 'false', true],
    ['ensureUniqueDirectory', 'true', false],
    ['example.com/restoreFrom', 'b', true],
    ['restore_point', '', false],
    ['autoImport', 'false', false],
    ['splitOnClone', 'true', false],
    ['snapshots', 'true', false],
    ['constructor', 'x', false],
  ]) {
    t.equal(fillingParameter({ type: 'gp3', [key]: value }), fills ? key : undefined, `${key}: ${value}`);
  }
});

t.test('marks on a claim that may bring data', async (t) => {
  for (const [key, value, fills] of [
    ['trident.netapp.io/mirrorRelationship', 'm', true],
    ['trident.netapp.io/cloneToNamespace', 'other', false],
    ['trident.netapp.io/snapshotPolicy', 'default', false],
    ['cdi.kubevirt.io/storage.upload.target', '', true],
    ['velero.io/restore-name', 'r', true],
    ['app.kubernetes.io/managed-by', 'k8s-triliovault', true],
    ['app.kubernetes.io/managed-by', 'Helm', false],
    ['example.com/cloned-from', 'a', true],
    ['example.com/dataFromSnapshot', 'a', true],
    ['example.com/important', 'yes', false],
    ['example.com/firestore', 'yes', false],
    ['k8up.io/backup', 'true', false],
    ['pv.kubernetes.io/migrated-to', 'ebs.csi.aws.com', false],
  ]) {
    for (const place of ['labels', 'annotations']) {
      t.equal(fillingMark({ [place]: { [key]: value } }), fills ? key : undefined, `${key}: ${value} in ${place}`);
    }
  }
});

t.test('volumes that any user can write to', async (t) => {
  const writable = (name, parameters) => writableVolumes(driverNamed(name), parameters);
  t.equal(writable('driver.longhorn.io'), 'shared');
  t.equal(writable('efs.csi.aws.com', { provisioningMode: 'efs-ap' }), 'all');
  t.equal(writable('nfs.csi.k8s.io'), undefined);
  t.equal(writable('nfs.csi.k8s.io', { mountpermissions: '0777' }), 'all');
  t.equal(writable('file.csi.azure.com'), 'all');
  t.equal(writable('file.csi.azure.com', { mountPermissions: '0770' }), undefined);
  t.equal(writable('cluster.local/nas-nfs-subdir-external-provisioner'), 'all');
  t.equal(writable('rook-ceph.rbd.csi.ceph.com'), undefined);
  t.equal(driverNamed('constructor'), undefined);
});
