# A template that never runs by itself:
#   kubectl -n paasgate-node-age create job --from=cronjob/paasgate-node-age NAME
# The host paths are kubeadm's. The components beside this file change them.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: paasgate-node-age
  namespace: paasgate-node-age
spec:
  suspend: true
  schedule: '@yearly'
  jobTemplate:
    spec:
      backoffLimit: 0 # a failure is for the admin to read; a second run does what is left
      activeDeadlineSeconds: 600
      template:
        spec:
          restartPolicy: Never
          hostNetwork: true
          serviceAccountName: paasgate-node-age
          enableServiceLinks: false
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  # The label's value is "" on some distributions, and "true" on others.
                  - matchExpressions: [{ key: node-role.kubernetes.io/control-plane, operator: Exists }]
          tolerations:
            - { key: node-role.kubernetes.io/control-plane, operator: Exists }
            - { key: node-role.kubernetes.io/master, operator: Exists }
            - { key: node-role.kubernetes.io/etcd, operator: Exists }
            - { key: CriticalAddonsOnly, operator: Exists }
          containers:
            - name: node-age
              image: paasgate
              imagePullPolicy: IfNotPresent
              args:
                - node-age
                - restore
                - -f
                - /etc/paasgate/ages.yaml
                - --cacert=/etc/etcd/ca.crt
                - --cert=/etc/etcd/client.crt
                - --key=/etc/etcd/client.key
                - --undo-file=/var/lib/paasgate/
                - --yes
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
                limits:
                  memory: 512Mi
              securityContext:
                runAsUser: 0 # only root may read etcd's key
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
                seccompProfile:
                  type: RuntimeDefault
              volumeMounts:
                - { name: etcd-ca, mountPath: /etc/etcd/ca.crt, readOnly: true }
                - { name: etcd-cert, mountPath: /etc/etcd/client.crt, readOnly: true }
                - { name: etcd-key, mountPath: /etc/etcd/client.key, readOnly: true }
                - { name: ages, mountPath: /etc/paasgate, readOnly: true }
                - { name: undo, mountPath: /var/lib/paasgate }
          volumes:
            # File by file: the folder also holds the keys of the cluster's CAs.
            - name: etcd-ca
              hostPath: { type: File, path: /etc/kubernetes/pki/etcd/ca.crt }
            - name: etcd-cert
              hostPath: { type: File, path: /etc/kubernetes/pki/apiserver-etcd-client.crt }
            - name: etcd-key
              hostPath: { type: File, path: /etc/kubernetes/pki/apiserver-etcd-client.key }
            - name: ages
              configMap: { name: paasgate-node-age }
            - name: undo
              hostPath: { type: DirectoryOrCreate, path: /var/lib/paasgate }
