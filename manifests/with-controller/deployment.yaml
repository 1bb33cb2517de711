apiVersion: apps/v1
kind: Deployment
metadata:
  name: paasgate-controller
  namespace: paasgate-system
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: paasgate-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: paasgate-controller
    spec:
      serviceAccountName: paasgate-controller
      # Tenants' Pods must not crowd out the one that lends them quota.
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
              app.kubernetes.io/name: paasgate-controller
          matchLabelKeys: [pod-template-hash]
      # No user or group is named: the image has a non-root one, and OpenShift assigns its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: paasgate-controller
          image: paasgate
          imagePullPolicy: IfNotPresent
          args:
            - controller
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
          # A replica that hangs holds up the API server's quota checks until it has left the Service.
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 1
            timeoutSeconds: 1
            failureThreshold: 1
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
            secretName: paasgate-controller-tls
        - name: settings
          configMap:
            name: paasgate-settings
