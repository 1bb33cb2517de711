{{- if .Values.controller.enabled }}
{{ include "paasgate.disruptionBudget" (list . "paasgate-controller") }}
{{- end }}
