# A strategic merge patch for kubeadm's /etc/kubernetes/manifests/etcd.yaml.
apiVersion: v1
kind: Pod
metadata:
  name: etcd
  namespace: kube-system
spec:
  containers:
    - name: etcd # stays first, where kubeadm looks for it
    - name: node-age
      image: paasgate
      imagePullPolicy: IfNotPresent
      # A static Pod cannot mount a ConfigMap, so the ages file is on the host.
      args:
        - node-age
        - restore
        - -f
        - /var/lib/paasgate/ages.yaml
        - --distro=kubeadm
        - --undo-file=/var/lib/paasgate/
        - --watch
        - --yes
      resources:
        requests:
          cpu: 10m
          memory: 64Mi
        limits:
          memory: 512Mi
      securityContext:
        runAsUser: 0 # only root may read etcd's key
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
      volumeMounts:
        - { name: node-age-ca, mountPath: /etc/kubernetes/pki/etcd/ca.crt, readOnly: true }
        - { name: node-age-cert, mountPath: /etc/kubernetes/pki/apiserver-etcd-client.crt, readOnly: true }
        - { name: node-age-key, mountPath: /etc/kubernetes/pki/apiserver-etcd-client.key, readOnly: true }
        - { name: node-age-files, mountPath: /var/lib/paasgate }
  volumes:
    # These have no type: kubelet starts no container of a Pod, etcd included, while one of its volumes fails a check.
    - name: node-age-ca
      hostPath: { path: /etc/kubernetes/pki/etcd/ca.crt }
    - name: node-age-cert
      hostPath: { path: /etc/kubernetes/pki/apiserver-etcd-client.crt }
    - name: node-age-key
      hostPath: { path: /etc/kubernetes/pki/apiserver-etcd-client.key }
    - name: node-age-files
      hostPath: { path: /var/lib/paasgate }
