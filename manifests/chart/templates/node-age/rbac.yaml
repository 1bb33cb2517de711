{{- if .Values.nodeAge.enabled }}
# The Job uses the API server only to leave an Event on each Node that it changes.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: paasgate-node-age
  namespace: paasgate-node-age
  labels: { app.kubernetes.io/name: paasgate-node-age }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paasgate-node-age
  labels: { app.kubernetes.io/name: paasgate-node-age }
rules:
  - { apiGroups: [''], resources: [nodes], verbs: [get] }
  - { apiGroups: [''], resources: [events], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: paasgate-node-age
  labels: { app.kubernetes.io/name: paasgate-node-age }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: paasgate-node-age }
subjects:
  - { kind: ServiceAccount, name: paasgate-node-age, namespace: paasgate-node-age }
{{- end }}
