{{- if .Values.networkPolicy.enabled }}
{{ include "paasgate.networkPolicy" (list . "paasgate") }}
{{- end }}
