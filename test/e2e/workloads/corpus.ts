// Workloads modelled on well-known charts and images, on the storage that people run them on.
// The shapes, the images' users and the right results are model-labelled: none was run with its real image or driver.

const FSTYPE = { 'csi.storage.k8s.io/fstype': 'ext4' };
const DEFAULT = 'ReadWriteOnceWithFSType';

/** By class: the provisioner, the fsGroupPolicy of its CSIDriver if it has one, and the parameters. */
export const CLASSES = {
  ebs: ['ebs.csi.aws.com', 'File', { type: 'gp3' }],
  'in-tree': ['kubernetes.io/aws-ebs', undefined, { type: 'gp2', fsType: 'ext4' }],
  efs: ['efs.csi.aws.com', DEFAULT, { provisioningMode: 'efs-ap', directoryPerms: '700' }],
  gce: ['pd.csi.storage.gke.io', DEFAULT, { type: 'pd-balanced' }],
  filestore: ['filestore.csi.storage.gke.io', DEFAULT, {}],
  'azure-disk': ['disk.csi.azure.com', 'File', { skuName: 'Premium_LRS' }],
  'azure-file': ['file.csi.azure.com', DEFAULT, {}],
  'azure-blob': ['blob.csi.azure.com', DEFAULT, {}],
  rbd: ['rook-ceph.rbd.csi.ceph.com', 'File', FSTYPE],
  cephfs: ['rook-ceph.cephfs.csi.ceph.com', 'File', {}],
  longhorn: ['driver.longhorn.io', DEFAULT, { fsType: 'ext4', fromBackup: '' }],
  'longhorn-restore': ['driver.longhorn.io', undefined, { fsType: 'ext4', fromBackup: 's3://backups@eu/?backup=b' }],
  vsphere: ['csi.vsphere.vmware.com', DEFAULT, {}],
  cinder: ['cinder.csi.openstack.org', DEFAULT, {}],
  hetzner: ['csi.hetzner.cloud', 'File', {}],
  digitalocean: ['dobs.csi.digitalocean.com', DEFAULT, {}],
  zfs: ['zfs.csi.openebs.io', DEFAULT, { fstype: 'zfs' }],
  'ontap-san': ['csi.trident.netapp.io', DEFAULT, { backendType: 'ontap-san', ...FSTYPE }],
  'ontap-nas': ['csi.trident.netapp.io', undefined, { backendType: 'ontap-nas' }],
  nfs: ['nfs.csi.k8s.io', 'File', { server: 'nas.example', share: '/' }],
  'nfs-open': ['nfs.csi.k8s.io', undefined, { server: 'nas.example', share: '/', mountPermissions: '0777' }],
  'nfs-subdir': ['cluster.local/nfs-subdir-external-provisioner', undefined, {}],
  'local-path': ['rancher.io/local-path', undefined, {}],
};

/** A container whose image has this `USER`. With `null`, the image is in a registry that paasgate does not ask. */
const run = (image: string, user: string | null, fields = {}) => ({ image, user, ...fields });
const as = (runAsUser: number, more = {}) => ({ securityContext: { runAsUser, ...more } });
const SHARED = { accessModes: ['ReadWriteMany'] };
const chown = run('busybox', '', { init: true });
const grafana = run('grafana/grafana', '472');
const postgres = run('postgres', '');
const bitnami = (name: string) => run(`bitnami/${name}`, '1001');

/** Each is: a name, a class, the containers, and perhaps fields of the Pod and of the claim. */
export const CORPUS = {
  /** They cannot write to their new volume without a group. */
  needsGroup: [
    ['grafana', 'ebs', [grafana]],
    ['grafana-with-sidecar', 'gce', [grafana, run('kiwigrid/k8s-sidecar', '65534:65534', { mount: false })]],
    ['jenkins', 'azure-disk', [run('jenkins/jenkins', 'jenkins')]],
    ['prometheus', 'rbd', [run('prom/prometheus', 'nobody')]],
    ['alertmanager', 'vsphere', [run('prom/alertmanager', 'nobody')]],
    ['loki', 'longhorn', [run('grafana/loki', '10001')]],
    ['distroless-service', 'hetzner', [run('distroless/static', '65532')]],
    ['bitnami-postgresql', 'cinder', [bitnami('postgresql')]],
    ['bitnami-redis', 'digitalocean', [bitnami('redis'), { ...bitnami('redis-exporter'), mount: false }]],
    ['bitnami-kafka', 'in-tree', [bitnami('kafka')]],
    ['bitnami-wordpress', 'cephfs', [bitnami('wordpress')], {}, SHARED],
    [
      'elasticsearch',
      'ebs',
      [run('busybox', '', { init: true, mount: false, ...as(0) }), run('elasticsearch', '1000:0')],
    ],
    ['opensearch', 'ontap-san', [run('opensearchproject/opensearch', '1000')]],
    ['nexus', 'zfs', [run('sonatype/nexus3', 'nexus')]],
    ['sonarqube', 'gce', [run('sonarqube', 'sonarqube')]],
    ['keycloak', 'azure-disk', [run('keycloak/keycloak', '1000')]],
    ['n8n', 'hetzner', [run('n8nio/n8n', 'node')]],
    ['jupyter', 'rbd', [run('jupyter/base-notebook', '1000')]],
    ['mssql', 'azure-disk', [run('mssql/server', 'mssql')]],
    ['airflow-on-blob', 'azure-blob', [run('apache/airflow', '50000', as(50000))], {}, SHARED],
    [
      'gitea-rootless',
      'longhorn',
      [run('gitea/gitea-rootless', '1000:1000', { init: true }), run('gitea/gitea-rootless', '1000:1000')],
    ],
    ['postgres-as-999', 'vsphere', [postgres], as(999)],
    ['minio-restricted', 'cinder', [run('minio/minio', '')], as(1000, { runAsNonRoot: true })],
    [
      'mesh-app',
      'ebs',
      [
        run('istio/proxyv2', '', { init: true, mount: false, ...as(0) }),
        run('team/api', 'app'),
        run('istio/proxyv2', '', { mount: false, ...as(1337) }),
      ],
    ],
    ['private-declared', 'gce', [run('team/billing', null)], { securityContext: { runAsNonRoot: true } }],
    ['private-undeclared', 'ebs', [run('team/ledger', null)]],
    ['jenkins-with-root-sidecar', 'gce', [run('jenkins/jenkins', 'jenkins'), run('nginx', '', { mount: false })]],
    ['solr', 'digitalocean', [run('solr', '8983')]],
    ['kafka', 'rbd', [run('apache/kafka', 'appuser')]],
    ['tempo', 'zfs', [run('grafana/tempo', '10001:10001')]],
    ['node-red', 'longhorn', [run('nodered/node-red', 'node-red')]],
    ['grafana-on-nfs', 'nfs', [grafana], {}, SHARED],
  ],
  /** They cannot write, and no group can help. */
  needsOtherStorage: [['jenkins-on-filestore', 'filestore', [run('jenkins/jenkins', 'jenkins')], {}, SHARED]],
  /** They work as they are. */
  healthy: [
    ['postgres', 'ebs', [postgres]],
    ['mysql', 'gce', [run('mysql', '')]],
    ['mongo', 'azure-disk', [run('mongo', '')]],
    ['rabbitmq', 'rbd', [run('rabbitmq', '')]],
    ['redis-with-backup', 'vsphere', [run('redis', ''), run('team/backup', '1000', { mount: 'read-only' })]],
    ['grafana-chart', 'ebs', [{ ...chown, ...as(0) }, grafana], as(472, { fsGroup: 472 })],
    ['volume-permissions', 'cinder', [chown, bitnami('mariadb')]],
    ['bitnami-chart', 'longhorn', [bitnami('mongodb')], as(1001, { fsGroup: 1001 })],
    ['wordpress-on-efs', 'efs', [bitnami('wordpress')], as(1001, { fsGroup: 1001 }), SHARED],
    ['airflow-on-efs', 'efs', [run('apache/airflow', '50000')], {}, SHARED],
    ['shared-longhorn', 'longhorn', [run('team/api', 'app')], as(1200), SHARED],
    ['ontap-share', 'ontap-nas', [grafana], {}, SHARED],
    ['azure-share', 'azure-file', [run('team/ledger', null)], {}, SHARED],
    ['open-nfs', 'nfs-open', [grafana], as(472), SHARED],
    ['nfs-folder', 'nfs-subdir', [grafana], as(472, { fsGroup: 472 }), SHARED],
    ['k3s', 'local-path', [run('prom/prometheus', 'nobody')]],
    ['chown-on-filestore', 'filestore', [chown, run('jenkins/jenkins', 'jenkins')], {}, SHARED],
    [
      'model-reader',
      'gce',
      [run('team/api', 'app', { mount: 'read-only' })],
      {},
      { dataSource: { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 'model' } },
    ],
  ],
  /** Their volume holds data, which must not be walked. */
  holdsData: [
    ['from-backup', 'longhorn-restore', [bitnami('postgresql')]],
    [
      'from-snapshot',
      'ebs',
      [postgres],
      as(999),
      { dataSource: { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 's' } },
    ],
    ['from-velero', 'azure-disk', [grafana], {}, { metadata: { labels: { 'velero.io/restore-name': 'r' } } }],
    [
      'from-trident',
      'ontap-san',
      [bitnami('mariadb')],
      {},
      { metadata: { annotations: { 'trident.netapp.io/cloneFromPVC': 'db' } } },
    ],
    ['from-old-disk', 'rbd', [run('sonatype/nexus3', 'nexus')], {}, { volumeName: 'old-disk' }],
    [
      'labelled-new',
      'gce',
      [postgres],
      { metadata: { labels: { 'paasgate.io/inject': 'new' } } },
      { volumeName: 'old-disk' },
    ],
  ],
};
