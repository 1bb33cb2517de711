{{- if and .Values.controller.enabled .Values.networkPolicy.enabled }}
{{ include "paasgate.networkPolicy" (list . "paasgate-controller") }}
{{- end }}
