{{- if and .Values.nodeAge.enabled .Values.nodeAge.dailySave }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: paasgate-node-age-save
  namespace: paasgate-node-age
  labels: { app.kubernetes.io/name: paasgate-node-age }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paasgate-node-age-save
  labels: { app.kubernetes.io/name: paasgate-node-age }
rules:
  - { apiGroups: [''], resources: [nodes], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: paasgate-node-age-save
  labels: { app.kubernetes.io/name: paasgate-node-age }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: paasgate-node-age-save }
subjects:
  - { kind: ServiceAccount, name: paasgate-node-age-save, namespace: paasgate-node-age }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: paasgate-node-age-save
  namespace: paasgate-node-age
  labels: { app.kubernetes.io/name: paasgate-node-age }
rules:
  - { apiGroups: [''], resources: [configmaps], resourceNames: [paasgate-node-age], verbs: [get, create, patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: paasgate-node-age-save
  namespace: paasgate-node-age
  labels: { app.kubernetes.io/name: paasgate-node-age }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: paasgate-node-age-save }
subjects:
  - { kind: ServiceAccount, name: paasgate-node-age-save, namespace: paasgate-node-age }
{{- end }}
