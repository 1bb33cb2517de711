apiVersion: v1
kind: ServiceAccount
metadata:
  name: paasgate
  namespace: {{ .Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paasgate
  labels: { app.kubernetes.io/name: paasgate }
rules:
  # The cache, and live reads, which are lists too.
  - apiGroups: [cpet.belastingdienst.nl]
    resources: [paas, paasns, paasconfig]
    verbs: [list, watch]
  - apiGroups: ['']
    resources: [namespaces, persistentvolumes, persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csidrivers]
    verbs: [list, watch]
  # Who has had a new claim, and which groups are to be recorded.
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, watch]
  # Records. A ValidatingAdmissionPolicy confines the patch to paasgate's own keys.
  - apiGroups: ['']
    resources: [persistentvolumeclaims]
    verbs: [get, patch]
  - apiGroups: ['']
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: paasgate
  labels: { app.kubernetes.io/name: paasgate }
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: paasgate
subjects:
  - kind: ServiceAccount
    name: paasgate
    namespace: {{ .Release.Namespace | quote }}
---
# Reservations, by which two replicas agree on which of two requests came first.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: paasgate
  namespace: {{ .Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: paasgate
  namespace: {{ .Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: paasgate
subjects:
  - kind: ServiceAccount
    name: paasgate
    namespace: {{ .Release.Namespace | quote }}
