# The same on a volume that exists. It gets a group only once its owner opts in.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: archive
  namespace: my-paas-ns1
spec:
  storageClassName: disk
  volumeName: archive
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 1Gi }
---
apiVersion: v1
kind: Pod
metadata:
  name: reader
  namespace: my-paas-ns1
spec:
  securityContext: { runAsUser: 1000 }
  volumes:
    - name: data
      persistentVolumeClaim: { claimName: archive }
  containers:
    - name: app
      image: busybox
      command: [touch, /data/hello]
      volumeMounts: [{ name: data, mountPath: /data }]
      securityContext: # as Pod Security's "restricted" asks
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        capabilities: { drop: [ALL] }
        seccompProfile: { type: RuntimeDefault }
