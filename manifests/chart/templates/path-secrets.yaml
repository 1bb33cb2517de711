{{- include "paasgate.checkRunningPods" . }}
{{- with include "paasgate.pathSecrets" . | fromJson }}
apiVersion: v1
kind: Secret
metadata:
  name: paasgate-paths
  namespace: {{ $.Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
data:
  {{- range $route, $secret := . }}
  {{ $route }}: {{ b64enc $secret }}
  {{- end }}
{{- end }}
