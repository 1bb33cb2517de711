{{- if .Values.audit.enabled }}
apiVersion: batch/v1
kind: CronJob
{{ include "paasgate.metadata" (list . "paasgate-audit") }}
spec:
  schedule: {{ quote .Values.audit.schedule }}
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: 900
      template:
        metadata:
          labels: { app.kubernetes.io/name: paasgate-audit }
        spec:
          restartPolicy: Never
          serviceAccountName: paasgate-audit
          {{- include "paasgate.podSpec" . | nindent 10 }}
          containers:
            - name: audit
              {{- include "paasgate.image" . | nindent 14 }}
              args:
                - audit
                - --write-reports
                - --config=/etc/paasgate/settings/settings.yaml
                - --webhook-namespace=$(POD_NAMESPACE)
                {{- if .Values.warn }}
                - --warn
                {{- end }}
              env:
                - name: POD_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.namespace
              resources:
                {{- toYaml .Values.audit.resources | nindent 16 }}
              {{- include "paasgate.containerSecurity" . | nindent 14 }}
              volumeMounts:
                - { name: settings, mountPath: /etc/paasgate/settings, readOnly: true }
          volumes:
            - { name: settings, configMap: { name: {{ include "paasgate.settingsName" . }} } }
{{- end }}
