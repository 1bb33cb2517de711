# Alerts on `paasgate controller`. It goes with ../monitoring, which has Prometheus scrape it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - alerts.yaml
