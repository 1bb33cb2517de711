{{- if .Values.nodeAge.enabled }}
{{- $distro := index (.Files.Get "files/distros.yaml" | fromYaml) .Values.nodeAge.distro }}
# A template that never runs by itself:
#   kubectl -n paasgate-node-age create job --from=cronjob/paasgate-node-age NAME
apiVersion: batch/v1
kind: CronJob
metadata:
  name: paasgate-node-age
  namespace: paasgate-node-age
  labels: { app.kubernetes.io/name: paasgate-node-age }
spec:
  suspend: true
  schedule: '@yearly'
  jobTemplate:
    spec:
      backoffLimit: 0 # a failure is for the admin to read; a second run does what is left
      activeDeadlineSeconds: 600
      template:
        metadata:
          labels: { app.kubernetes.io/name: paasgate-node-age }
        spec:
          restartPolicy: Never
          hostNetwork: true
          serviceAccountName: paasgate-node-age
          enableServiceLinks: false
          {{- include "paasgate.pullSecrets" . | nindent 10 }}
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  # The label's value is "" on some distributions, and "true" on others.
                  - matchExpressions: [{ key: node-role.kubernetes.io/{{ $distro.role }}, operator: Exists }]
          tolerations:
            - { key: node-role.kubernetes.io/control-plane, operator: Exists }
            - { key: node-role.kubernetes.io/master, operator: Exists }
            - { key: node-role.kubernetes.io/etcd, operator: Exists }
            - { key: CriticalAddonsOnly, operator: Exists }
          containers:
            - name: node-age
              {{- include "paasgate.image" . | nindent 14 }}
              args:
                - node-age
                - restore
                - -f
                - /etc/paasgate/ages.yaml
                - --cacert=/etc/etcd/ca.crt
                - --cert=/etc/etcd/client.crt
                - --key=/etc/etcd/client.key
                - --undo-file=/var/lib/paasgate/
                - --yes
                {{- if $distro.socket }}
                - --endpoints=unix:///run/kine.sock
                {{- end }}
                {{- if .Values.nodeAge.dailySave }}
                - --ignore-not-found # the saved ages outlive retired Nodes
                {{- end }}
                {{- range .Values.nodeAge.extraArgs }}
                - {{ quote . }}
                {{- end }}
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
                limits:
                  memory: 512Mi
              securityContext:
                runAsUser: 0 # only root may read etcd's key
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
                  {{- with $distro.capabilities }}
                  add: {{ toJson . }}
                  {{- end }}
                seccompProfile:
                  type: RuntimeDefault
              volumeMounts:
                {{- if $distro.socket }}
                - { name: kine, mountPath: /run/kine.sock, readOnly: true }
                {{- else }}
                - { name: etcd-ca, mountPath: /etc/etcd/ca.crt, readOnly: true }
                - { name: etcd-cert, mountPath: /etc/etcd/client.crt, readOnly: true }
                - { name: etcd-key, mountPath: /etc/etcd/client.key, readOnly: true }
                {{- end }}
                - { name: ages, mountPath: /etc/paasgate, readOnly: true }
                - { name: undo, mountPath: /var/lib/paasgate }
          volumes:
            {{- if $distro.socket }}
            - name: kine
              hostPath: { type: Socket, path: {{ $distro.socket }} }
            {{- else }}
            # File by file: the folder also holds the keys of the cluster's CAs.
            {{- range $name, $path := $distro.files }}
            - name: etcd-{{ $name }}
              hostPath: { {{ if not $distro.untyped }}type: File, {{ end }}path: {{ $path }} }
            {{- end }}
            {{- end }}
            - name: ages
              configMap: { name: paasgate-node-age }
            - name: undo
              hostPath: { type: DirectoryOrCreate, path: /var/lib/paasgate }
{{- end }}
