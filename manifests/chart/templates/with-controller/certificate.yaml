{{- if and .Values.controller.enabled (not .Values.caBundle) }}
{{ include "paasgate.certificate" (list . "paasgate-controller") }}
{{- end }}
