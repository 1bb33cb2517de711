apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "paasgate.settingsName" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
data:
  settings.yaml: |
    {{- include "paasgate.settings" . | nindent 4 }}
{{- with .Values.clientCA }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: paasgate-client-ca
  namespace: {{ $.Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
data:
  ca.crt: {{ quote . }}
{{- end }}
{{- if .Values.monitoring.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: paasgate-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/name: paasgate
    grafana_dashboard: '1' # what Grafana's sidecar looks for
data:
  paasgate.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
