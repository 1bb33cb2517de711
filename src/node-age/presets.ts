export const DEFAULT_ENDPOINT = 'https://127.0.0.1:2379';
export const DEFAULT_PREFIX = '/registry';

const kubeadm = {
  endpoint: DEFAULT_ENDPOINT,
  folder: '/etc/kubernetes/pki',
  ca: 'etcd/ca',
  client: 'apiserver-etcd-client',
};
const k3s = { ...kubeadm, folder: '/var/lib/rancher/k3s/server/tls/etcd', ca: 'server-ca', client: 'client' };

/** Where each distribution has its datastore, the CA of that, and a client certificate, on a control-plane machine. */
export const PRESETS = {
  kubeadm,
  k3s,
  'k3s-kine': { ...k3s, endpoint: 'unix:///var/lib/rancher/k3s/server/kine.sock' },
  rke2: { ...k3s, folder: '/var/lib/rancher/rke2/server/tls/etcd' },
  talos: { ...kubeadm, folder: '/system/secrets/etcd', ca: 'ca', client: 'admin' },
};
export type Distro = keyof typeof PRESETS;

export const DEFAULT_DISTRO: Distro = 'kubeadm';
