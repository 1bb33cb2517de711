apiVersion: batch/v1
kind: CronJob
metadata:
  name: paasgate-node-age
  namespace: paasgate-node-age
spec:
  jobTemplate:
    spec:
      template:
        spec:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  # etcd and the rest of the control plane may be on different nodes.
                  - matchExpressions: [{ key: node-role.kubernetes.io/etcd, operator: Exists }]
          volumes:
            - name: etcd-ca
              hostPath: { path: /var/lib/rancher/rke2/server/tls/etcd/server-ca.crt }
            - name: etcd-cert
              hostPath: { path: /var/lib/rancher/rke2/server/tls/etcd/client.crt }
            - name: etcd-key
              hostPath: { path: /var/lib/rancher/rke2/server/tls/etcd/client.key }
