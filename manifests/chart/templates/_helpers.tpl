{{- define "paasgate.image" -}}
{{- with .Values.image -}}
image: {{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
{{- end }}

{{- define "paasgate.pullSecrets" -}}
{{- with .Values.imagePullSecrets }}imagePullSecrets: {{ toJson . }}{{ end }}
{{- end }}

{{/* What the Pods of the webhook, the controller and the audit have in common. */}}
{{- define "paasgate.podSpec" -}}
enableServiceLinks: false
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
{{- with index $.Values $field }}
{{ $field }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
# No user or group is named: the image has a non-root one, and OpenShift assigns its own.
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
{{- end }}

{{- define "paasgate.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}

{{- define "paasgate.settings" -}}
{{- $settings := deepCopy .Values.settings }}
{{- /* Helm reads a bare `off` as false. */}}
{{- range $job := values (pick $settings "paas" "fsGroup") }}
{{- if eq (toString $job.mode) "false" }}{{ $_ := set $job "mode" "off" }}{{ end }}
{{- end }}
{{- if .Values.controller.enabled }}
{{- $settings = merge $settings (dict "paas" (dict "maxNamespaces" 100)) }}
{{- end }}
{{- toYaml $settings }}
{{- end }}

{{/* paasgate reads its settings once. The name ends in their hash, so a change rolls the Pods. */}}
{{- define "paasgate.settingsName" -}}
paasgate-settings-{{ include "paasgate.settings" . | sha256sum | trunc 10 }}
{{- end }}

{{/* Takes the root and a Certificate's name. */}}
{{- define "paasgate.injectCA" -}}
{{- if not (first .).Values.caBundle -}}
annotations:
  cert-manager.io/inject-ca-from: {{ (first .).Release.Namespace }}/{{ last . }}
{{- end }}
{{- end }}

{{- define "paasgate.caBundle" -}}
{{- with .Values.caBundle }}caBundle: {{ b64enc . }}{{ end }}
{{- end }}

{{- define "paasgate.monitoringLabels" -}}
{{- merge (dict "app.kubernetes.io/name" "paasgate") .Values.monitoring.labels | toYaml }}
{{- end }}
