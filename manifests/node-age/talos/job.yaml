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
              securityContext:
                capabilities:
                  add: [DAC_OVERRIDE] # the certificates are 0400, and belong to etcd's user
          volumes:
            # These have no type: kubelet would check it, and on Talos it runs in a container that cannot see /system.
            - name: etcd-ca
              hostPath: { type: null, path: /system/secrets/etcd/ca.crt }
            - name: etcd-cert
              hostPath: { type: null, path: /system/secrets/etcd/admin.crt }
            - name: etcd-key
              hostPath: { type: null, path: /system/secrets/etcd/admin.key }
