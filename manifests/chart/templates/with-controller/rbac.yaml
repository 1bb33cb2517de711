{{- if .Values.controller.enabled }}
# admission-policies.yaml confines these writes to what the controller manages.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: paasgate-controller
  namespace: {{ .Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paasgate-controller
  labels: { app.kubernetes.io/name: paasgate }
rules:
  # The only roles that a Paas can grant. Add each that your PaasConfig's rolemappings name.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: {{ toJson .Values.controller.bindableRoles }}
    verbs: [bind]
  - apiGroups: [cpet.belastingdienst.nl]
    resources: [paas, paasns, paasconfig]
    verbs: [get, list, watch]
  - apiGroups: [cpet.belastingdienst.nl]
    resources: [paas/status, paasns/status]
    verbs: [patch]
  - apiGroups: ['']
    resources: [namespaces, limitranges]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings, clusterroles, clusterrolebindings]
    verbs: [list, watch, create, patch, delete]
  # Whether a namespace may be deleted.
  - apiGroups: ['']
    resources: [persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshots]
    verbs: [list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - paas.cpet.belastingdienst.nl
      - paasns.cpet.belastingdienst.nl
      - paasconfig.cpet.belastingdienst.nl
    verbs: [list, watch]
  # Whether opr-paas runs.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [74669540.cpet.belastingdienst.nl]
    verbs: [list, watch]
  - apiGroups: ['']
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: paasgate-controller
  labels: { app.kubernetes.io/name: paasgate }
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: paasgate-controller
subjects:
  - kind: ServiceAccount
    name: paasgate-controller
    namespace: {{ .Release.Namespace | quote }}
---
# Leader election.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: paasgate-controller
  namespace: {{ .Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [paasgate-controller]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: paasgate-controller
  namespace: {{ .Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: paasgate-controller
subjects:
  - kind: ServiceAccount
    name: paasgate-controller
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
