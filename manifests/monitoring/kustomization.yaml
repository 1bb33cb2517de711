# For the Prometheus Operator and Grafana. The NetworkPolicy lets Prometheus in once its namespace has the label
# metrics=enabled: see docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service-monitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: paasgate-dashboard
    namespace: paasgate-system
    files:
      - paasgate.json=dashboard.json
    options:
      disableNameSuffixHash: true
      labels:
        app.kubernetes.io/name: paasgate
        grafana_dashboard: '1' # what Grafana's sidecar looks for
