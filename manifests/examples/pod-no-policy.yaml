# The same on a driver with fsGroupPolicy None, where a group would not help.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: uploads
  namespace: my-paas-ns1
spec:
  storageClassName: share
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 1Gi }
---
apiVersion: v1
kind: Pod
metadata:
  name: uploader
  namespace: my-paas-ns1
spec:
  securityContext: { runAsUser: 1000 }
  volumes:
    - name: data
      persistentVolumeClaim: { claimName: uploads }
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
