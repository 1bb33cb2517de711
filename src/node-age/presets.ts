/** Where each distribution keeps etcd's CA and a client certificate on a control-plane machine. */
export const PRESETS = {
  kubeadm: { folder: '/etc/kubernetes/pki', ca: 'etcd/ca', client: 'apiserver-etcd-client' },
  k3s: { folder: '/var/lib/rancher/k3s/server/tls/etcd', ca: 'server-ca', client: 'client' },
  rke2: { folder: '/var/lib/rancher/rke2/server/tls/etcd', ca: 'server-ca', client: 'client' },
  talos: { folder: '/system/secrets/etcd', ca: 'ca', client: 'admin' },
};
export type Distro = keyof typeof PRESETS;

export const DEFAULT_DISTRO: Distro = 'kubeadm';
export const DEFAULT_ENDPOINT = 'https://127.0.0.1:2379';
export const DEFAULT_PREFIX = '/registry';
