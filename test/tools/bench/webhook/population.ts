// The objects of a cluster with a given number of tenants, and Pods as teams write them.
import {
  claim,
  csiDriver,
  GROUP,
  namespace,
  paas,
  paasNs,
  persistentVolume,
  pod,
  storageClass,
} from '../../../support/objects.ts';

/** Each tenant has this many PaasNS objects, namespaces, claims and volumes. */
export const PER_TENANT = 10;
export const CLAIM_GROUP = 3000;
const STAGES = ['dev', 'test', 'accept', 'prod', 'tools', 'data', 'batch', 'edge', 'sandbox', 'preview'];

/** With no hyphen, so that a PaasNS has no possible rival, and is answered from the cache. */
export const tenantName = (tenant: number) => `team${tenant.toString(36)}x`;
export const homeOf = (tenant: number) => `${tenantName(tenant)}-${STAGES[tenant % PER_TENANT]}`;

export const STORAGE = [csiDriver('disk.example.com', 'File'), storageClass('disk', 'disk.example.com')];

export function boundClaim(place: string) {
  const [home, name] = place.split('/');
  const volumeName = `pvc-${home}-${name}`;
  const labels = { 'paasgate.io/has-group': 'true' };
  const metadata = {
    annotations: { 'pv.kubernetes.io/provisioned-by': 'disk.example.com' },
    finalizers: ['kubernetes.io/pv-protection'],
  };
  return [
    claim(place, { group: CLAIM_GROUP, storageClassName: 'disk', volumeName, metadata: { labels } }),
    persistentVolume(volumeName, {
      driver: 'disk.example.com',
      fsType: 'ext4',
      storageClassName: 'disk',
      claimRef: { namespace: home, name },
      metadata,
    }),
  ];
}

/** In an order that can be created. The PaasNS objects are stacked two deep. */
export function tenantObjects(tenant: number) {
  const name = tenantName(tenant);
  const held = (part: string) => namespace(`${name}-${part}`, name, { labels: { [`${GROUP}/managed-by-paas`]: name } });
  return [
    paas(name, { capabilities: ['argocd'], groups: ['developers', 'admins'] }),
    ...['argocd', ...STAGES].map(held),
    ...STAGES.map((stage, index) =>
      paasNs(`${name}-${index < 5 ? 'argocd' : STAGES[index - 5]}/${stage}`, { groups: ['developers'] }),
    ),
    ...STAGES.flatMap((stage) => boundClaim(`${name}-${stage}/data`)),
  ];
}

/** One tenant's PaasNS objects in a single stack, with the namespace at its top. */
export function deepStack(depth: number) {
  const levels = Array.from({ length: depth }, (_, level) => [
    namespace(`deep-n${level}`, 'deep'),
    paasNs(`deep-n${level}/n${level + 1}`),
  ]);
  const top = `deep-n${depth}`;
  return {
    top,
    objects: [paas('deep', { namespaces: ['n0'], groups: ['developers'] }), ...levels.flat(), namespace(top, 'deep')],
  };
}

export function appPod(home: string, claims = ['data'], variables = 9) {
  const env = Array.from({ length: variables }, (_, i) => ({
    name: `SETTING_${i}`,
    value: `https://service-${i}.example.com/api`,
  }));
  const probe = { httpGet: { path: '/healthz', port: 8080 } };
  const resources = { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '256Mi' } };
  const container = {
    image: 'example.com/team/app:1.2.3',
    env,
    resources,
    ports: [{ containerPort: 8080 }],
    readinessProbe: probe,
  };
  const metadata = { labels: { app: 'shop', tier: 'backend' } };
  return pod(`${home}/app`, [...claims, { configMap: { name: 'settings' } }], { metadata, container });
}

export const newPaasNs = (home: string, name = 'feature') => paasNs(`${home}/${name}`, { groups: ['developers'] });
