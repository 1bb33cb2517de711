# Adds new Nodes to the saved ages, through the API server. It has no access to etcd.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: paasgate-node-age-save
  namespace: paasgate-node-age
spec:
  schedule: '@daily'
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      activeDeadlineSeconds: 600
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: paasgate-node-age-save
          enableServiceLinks: false
          containers:
            - name: save
              image: paasgate
              imagePullPolicy: IfNotPresent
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
