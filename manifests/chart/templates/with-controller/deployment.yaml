{{- if .Values.controller.enabled }}
{{ include "paasgate.deployment" (list . "paasgate-controller") }}
{{- end }}
