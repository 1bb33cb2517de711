{{- if .Values.controller.enabled }}
{{ include "paasgate.service" (list . "paasgate-controller") }}
{{- end }}
