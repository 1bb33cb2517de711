{{- if .Values.controller.enabled }}
# Kubernetes adds these rules to its own roles admin, edit and view.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paasgate-paasns-edit
  labels:
    app.kubernetes.io/name: paasgate
    rbac.authorization.k8s.io/aggregate-to-admin: 'true'
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
rules:
  - apiGroups: [cpet.belastingdienst.nl]
    resources: [paasns]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paasgate-paasns-view
  labels:
    app.kubernetes.io/name: paasgate
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
rules:
  - apiGroups: [cpet.belastingdienst.nl]
    resources: [paasns]
    verbs: [get, list, watch]
{{- end }}
