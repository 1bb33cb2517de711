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
          containers:
            - name: node-age
              volumeMounts:
                - { mountPath: /etc/etcd/ca.crt, $patch: delete }
                - { mountPath: /etc/etcd/client.crt, $patch: delete }
                - { mountPath: /etc/etcd/client.key, $patch: delete }
                - { name: kine, mountPath: /run/kine.sock, readOnly: true }
          volumes:
            - { name: etcd-ca, $patch: delete }
            - { name: etcd-cert, $patch: delete }
            - { name: etcd-key, $patch: delete }
            - name: kine
              hostPath: { type: Socket, path: /var/lib/rancher/k3s/server/kine.sock }
