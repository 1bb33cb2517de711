{{- if .Values.audit.enabled }}
apiVersion: v1
kind: ServiceAccount
{{ include "paasgate.metadata" (list . "paasgate-audit") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paasgate-audit
  labels: { app.kubernetes.io/name: paasgate }
rules:
  - apiGroups: ['']
    resources: [namespaces, pods, persistentvolumeclaims, persistentvolumes, replicationcontrollers]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csidrivers]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list]
  - apiGroups: [cpet.belastingdienst.nl]
    resources: [paas, paasns, paasconfig]
    verbs: [list]
  - apiGroups: [openreports.io]
    resources: [reports, clusterreports]
    resourceNames: [paasgate]
    verbs: [list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: paasgate-audit
  labels: { app.kubernetes.io/name: paasgate }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: paasgate-audit }
subjects:
  - { kind: ServiceAccount, name: paasgate-audit, namespace: {{ .Release.Namespace | quote }} }
{{- end }}
