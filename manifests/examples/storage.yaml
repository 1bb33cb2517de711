# Two made-up drivers with a class each, and a volume that already holds data.
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: disk.example.com
spec:
  fsGroupPolicy: File
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: share.example.com
spec:
  fsGroupPolicy: None
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: disk
provisioner: disk.example.com
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: share
provisioner: share.example.com
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: archive
spec:
  storageClassName: disk
  accessModes: [ReadWriteOnce]
  capacity: { storage: 1Gi }
  claimRef: { namespace: my-paas-ns1, name: archive }
  csi: { driver: disk.example.com, volumeHandle: archive }
