# Where the node-age Job runs on each distribution, and how it reaches the datastore there.
kubeadm:
  role: control-plane
  files:
    ca: /etc/kubernetes/pki/etcd/ca.crt
    cert: /etc/kubernetes/pki/apiserver-etcd-client.crt
    key: /etc/kubernetes/pki/apiserver-etcd-client.key
k3s:
  role: etcd
  files:
    ca: /var/lib/rancher/k3s/server/tls/etcd/server-ca.crt
    cert: /var/lib/rancher/k3s/server/tls/etcd/client.crt
    key: /var/lib/rancher/k3s/server/tls/etcd/client.key
k3s-kine:
  role: control-plane
  socket: /var/lib/rancher/k3s/server/kine.sock
rke2:
  role: etcd
  files:
    ca: /var/lib/rancher/rke2/server/tls/etcd/server-ca.crt
    cert: /var/lib/rancher/rke2/server/tls/etcd/client.crt
    key: /var/lib/rancher/rke2/server/tls/etcd/client.key
talos:
  role: control-plane
  capabilities: [DAC_OVERRIDE] # the certificates are 0400, and belong to etcd's user
  untyped: true # kubelet would check a hostPath's type, and it runs in a container that cannot see /system
  files:
    ca: /system/secrets/etcd/ca.crt
    cert: /system/secrets/etcd/admin.crt
    key: /system/secrets/etcd/admin.key
