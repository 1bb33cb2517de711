{{- if .Values.monitoring.enabled }}
# The job takes the Service's name, paasgate, which the alerts and the dashboard select on.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: paasgate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "paasgate.monitoringLabels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: paasgate
  endpoints:
    - port: metrics
      path: /metrics
      interval: 30s
{{- end }}
