apiVersion: apps/v1
kind: Deployment
metadata:
  name: paasgate
  namespace: paasgate-system
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: paasgate
  template:
    metadata:
      labels:
        app.kubernetes.io/name: paasgate
    spec:
      serviceAccountName: paasgate
      # Writes to Paas objects wait for paasgate, so tenants' Pods must not crowd it out.
      priorityClassName: system-cluster-critical
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: paasgate
          matchLabelKeys: [pod-template-hash]
      # No user or group is named: the image has a non-root one, and OpenShift assigns its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: paasgate
          image: paasgate
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --host=$(POD_IP) # right on IPv4 and on IPv6 clusters
            - --tls-cert-file=/etc/paasgate/tls/tls.crt
            - --tls-key-file=/etc/paasgate/tls/tls.key
            - --config=/etc/paasgate/settings/settings.yaml
          env:
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: POD_NAMESPACE # where the Leases live
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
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
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
            failureThreshold: 6
          # No CPU limit: throttling would add its pauses to the API server's requests.
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tls
              mountPath: /etc/paasgate/tls
              readOnly: true
            - name: settings
              mountPath: /etc/paasgate/settings
              readOnly: true
      volumes:
        - name: tls
          secret:
            secretName: paasgate-tls
        - name: settings
          configMap:
            name: paasgate-settings
