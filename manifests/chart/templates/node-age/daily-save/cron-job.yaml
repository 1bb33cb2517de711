{{- if and .Values.nodeAge.enabled .Values.nodeAge.dailySave }}
# Adds new Nodes to the saved ages, through the API server. It has no access to etcd.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: paasgate-node-age-save
  namespace: paasgate-node-age
  labels: { app.kubernetes.io/name: paasgate-node-age }
spec:
  schedule: '@daily'
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      activeDeadlineSeconds: 600
      template:
        metadata:
          labels: { app.kubernetes.io/name: paasgate-node-age }
        spec:
          restartPolicy: Never
          serviceAccountName: paasgate-node-age-save
          enableServiceLinks: false
          {{- include "paasgate.pullSecrets" . | nindent 10 }}
          containers:
            - name: save
              {{- include "paasgate.image" . | nindent 14 }}
              args: [node-age, save, --apply]
              resources:
                requests:
                  cpu: 10m
                  memory: 64Mi
                limits:
                  memory: 256Mi
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
                seccompProfile:
                  type: RuntimeDefault
{{- end }}
