# The job takes the Service's name, paasgate, which the alerts and the dashboard select on.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: paasgate
  namespace: paasgate-system
  labels:
    app.kubernetes.io/name: paasgate
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: paasgate
  endpoints:
    - port: metrics
      path: /metrics
      interval: 30s
