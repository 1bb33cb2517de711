// Small Kubernetes objects for tests.
export const GROUP = 'cpet.belastingdienst.nl';

const keys = (names: string[], value = {}) => Object.fromEntries(names.map((name) => [name, value]));

/** A Paas that the real CRDs of either version accept. */
export function paas(
  name: string,
  { namespaces = [], capabilities = [], groups = [], metadata = {} } = {},
  version = 'v1alpha2',
) {
  const isOld = version === 'v1alpha1';
  const spec = {
    requestor: 'team',
    quota: {},
    namespaces: isOld ? namespaces : keys(namespaces),
    capabilities: keys(capabilities, isOld ? { enabled: true } : {}),
    groups: keys(groups),
  };
  return { apiVersion: `${GROUP}/${version}`, kind: 'Paas', metadata: { name, ...metadata }, spec };
}

/** `place` is `namespace/name`. */
export function paasNs(place: string, spec = {}, version = 'v1alpha2') {
  const [namespace, name] = place.split('/');
  return { apiVersion: `${GROUP}/${version}`, kind: 'PaasNS', metadata: { name, namespace }, spec };
}

export function paasConfig(spec: object, active = true, version = 'v1alpha2') {
  const condition = {
    type: 'Active',
    status: active ? 'True' : 'False',
    reason: 'Test',
    message: '',
    lastTransitionTime: '2026-01-01T00:00:00Z',
  };
  const metadata = { name: active ? 'active' : 'inactive' };
  return { apiVersion: `${GROUP}/${version}`, kind: 'PaasConfig', metadata, spec, status: { conditions: [condition] } };
}

/** With a `holder`, as the operator makes it. */
export function namespace(name: string, holder?: string, metadata = {}) {
  const owner = {
    apiVersion: `${GROUP}/v1alpha2`,
    kind: 'Paas',
    name: holder,
    uid: `uid-of-${holder}`,
    controller: true,
  };
  return {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name, ...(holder && { ownerReferences: [owner] }), ...metadata },
  };
}

export function csiDriver(name: string, fsGroupPolicy?: string) {
  return { apiVersion: 'storage.k8s.io/v1', kind: 'CSIDriver', metadata: { name }, spec: { fsGroupPolicy } };
}

export function storageClass(name: string, provisioner: string, parameters = {}, metadata = {}) {
  return {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name, ...metadata },
    provisioner,
    parameters,
  };
}

/** `place` is `namespace/name`. `group` becomes the annotation. */
export function claim(place: string, { group = undefined, metadata = {}, ...spec } = {}) {
  const [namespace, name] = place.split('/');
  const annotations = group === undefined ? {} : { 'paasgate.io/fs-group': String(group) };
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name, namespace, annotations, ...metadata },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
  };
}

export function persistentVolume(
  name: string,
  { driver = undefined, fsType = undefined, metadata = {}, ...spec } = {},
) {
  const csi = driver && { csi: { driver, volumeHandle: name, fsType } };
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name, ...metadata },
    spec: { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, ...csi, ...spec },
  };
}

/** A Pod whose one container mounts each of `volumes`; a string stands for a claim. It runs as user 1000 unless told. */
export function pod(place: string, volumes: (string | object)[], { metadata = {}, container = {}, ...spec } = {}) {
  const [namespace, name] = place.split('/');
  const sources = volumes.map((volume, index) => ({
    name: `v${index}`,
    ...(typeof volume === 'string' ? { persistentVolumeClaim: { claimName: volume } } : volume),
  }));
  const volumeMounts = sources.map(({ name }) => ({ name, mountPath: `/${name}` }));
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace, ...metadata },
    spec: {
      securityContext: { runAsUser: 1000 },
      containers: [{ name: 'app', image: 'app', volumeMounts, ...container }],
      volumes: sources,
      ...spec,
    },
  };
}

const PLURALS = { Paas: 'paas', PaasNS: 'paasns', PaasConfig: 'paasconfig', StorageClass: 'storageclasses' };
export const pluralOf = (kind: string) => PLURALS[kind] ?? `${kind.toLowerCase().replace(/y$/, 'ie')}s`;

/** Where an object is created. */
export function collectionOf({ apiVersion, kind, metadata }) {
  const scope = metadata.namespace ? `/namespaces/${metadata.namespace}` : '';
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${scope}/${pluralOf(kind)}`;
}

export const pathOf = (object) => `${collectionOf(object)}/${object.metadata.name}`;

/** The review that the API server would send for creating `object`. */
export function review(object, request = {}) {
  const [version, group = ''] = object.apiVersion.split('/').reverse();
  return {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: {
      uid: 'uid-1',
      resource: { group, version, resource: pluralOf(object.kind) },
      operation: 'CREATE',
      namespace: object.metadata.namespace,
      userInfo: { username: 'jo', groups: ['system:authenticated'] },
      object,
      oldObject: null,
      ...request,
    },
  };
}
