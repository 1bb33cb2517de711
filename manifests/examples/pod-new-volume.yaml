# A non-root Pod on a new volume whose driver has fsGroupPolicy File. It gets a group.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  namespace: my-paas-ns1
spec:
  storageClassName: disk
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 1Gi }
---
apiVersion: v1
kind: Pod
metadata:
  name: app
  namespace: my-paas-ns1
spec:
  securityContext: { runAsUser: 1000 }
  volumes:
    - name: data
      persistentVolumeClaim: { claimName: data }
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
