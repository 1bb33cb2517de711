{{/* The objects that the webhook and the controller each have. Each template takes the root and a name. */}}

{{- define "paasgate.metadata" -}}
metadata:
  name: {{ last . }}
  namespace: {{ (first .).Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
{{- end }}

{{- define "paasgate.deployment" -}}
{{- $root := first . }}
{{- $name := last . }}
{{- $values := $root.Values }}
{{- $isWebhook := eq $name "paasgate" }}
{{- $own := ternary $values $values.controller $isWebhook -}}
apiVersion: apps/v1
kind: Deployment
{{ include "paasgate.metadata" . }}
spec:
  replicas: {{ $own.replicas }}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ $name }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {{ $name }}
      annotations:
        # Where these Pods answer. They read their secret paths once, so a change must roll them.
        paasgate.io/paths: {{ ternary (include "paasgate.pathsDigest" $root) "any" $values.secretPath.required | quote }}
        {{- with $values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- with $values.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      {{- include "paasgate.podSpec" $root | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: {{ $name }}
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: {{ $name }}
          {{- include "paasgate.image" $root | nindent 10 }}
          args:
            - {{ ternary "serve" "controller" $isWebhook }}
            - --host=$(POD_IP) # right on IPv4 and on IPv6 clusters
            - --tls-cert-file=/etc/paasgate/tls/tls.crt
            - --tls-key-file=/etc/paasgate/tls/tls.key
            - --config=/etc/paasgate/settings/settings.yaml
            {{- if and $isWebhook $values.warn }}
            - --warn
            {{- end }}
            {{- if $values.secretPath.required }}
            - --path-secrets-dir=/etc/paasgate/paths
            {{- end }}
            {{- if $values.clientCA }}
            - --client-ca-file=/etc/paasgate/client-ca/ca.crt
            {{- end }}
            {{- range $own.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: POD_NAMESPACE # where the Leases live
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            {{- with $own.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: https
              containerPort: 8443
            - name: metrics
              containerPort: 8080
          startupProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            {{- if $isWebhook }}
            periodSeconds: 2
            timeoutSeconds: 5
            {{- else }}
            # A replica that hangs holds up the API server's quota checks until it has left the Service.
            periodSeconds: 1
            timeoutSeconds: 1
            failureThreshold: 1
            {{- end }}
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml $own.resources | nindent 12 }}
          {{- include "paasgate.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - { name: tls, mountPath: /etc/paasgate/tls, readOnly: true }
            - { name: settings, mountPath: /etc/paasgate/settings, readOnly: true }
            {{- if $values.secretPath.required }}
            - { name: paths, mountPath: /etc/paasgate/paths, readOnly: true }
            {{- end }}
            {{- if $values.clientCA }}
            - { name: client-ca, mountPath: /etc/paasgate/client-ca, readOnly: true }
            {{- end }}
            {{- with $own.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - { name: tls, secret: { secretName: {{ $name }}-tls } }
        - { name: settings, configMap: { name: {{ include "paasgate.settingsName" $root }} } }
        {{- if $values.secretPath.required }}
        - { name: paths, secret: { secretName: paasgate-paths } }
        {{- end }}
        {{- if $values.clientCA }}
        - { name: client-ca, configMap: { name: paasgate-client-ca } }
        {{- end }}
        {{- with $own.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}

{{- define "paasgate.service" -}}
apiVersion: v1
kind: Service
{{ include "paasgate.metadata" . }}
spec:
  selector:
    app.kubernetes.io/name: {{ last . }}
  ports:
    - name: https
      port: 443
      targetPort: https
    - name: metrics
      port: 8080
      targetPort: metrics
{{- end }}

{{- define "paasgate.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "paasgate.metadata" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # a broken replica must not hold up a drain
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ last . }}
{{- end }}

{{- define "paasgate.networkPolicy" -}}
{{- $options := (first .).Values.networkPolicy -}}
# No portable selector names the API server, and its address and port differ by cluster. So the webhook's port is
# open to all unless an admin names the callers, and egress is left alone.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "paasgate.metadata" . }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: {{ last . }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 8443
      {{- with $options.webhookFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- with $options.metricsFrom }}
    # Probes come from the Pod's own node, which a NetworkPolicy always lets in.
    - ports:
        - port: 8080
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}

{{- define "paasgate.certificate" -}}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "paasgate.metadata" . }}
spec:
  dnsNames:
    - {{ last . }}.{{ (first .).Release.Namespace }}.svc
  secretName: {{ last . }}-tls
  duration: 2160h # 90 days
  renewBefore: 720h
  usages: [digital signature, server auth]
  privateKey:
    algorithm: ECDSA
    size: 256
    rotationPolicy: Always
  issuerRef:
    kind: Issuer
    name: paasgate-ca
{{- end }}
