{{- if hasPrefix "system-" .Values.priorityClassName }}
# GKE admits Pods of a system priority class only where a quota names that class.
apiVersion: v1
kind: ResourceQuota
{{ include "paasgate.metadata" (list . "paasgate") }}
spec:
  hard:
    pods: '100'
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [{{ .Values.priorityClassName }}]
{{- end }}
