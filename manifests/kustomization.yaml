# kubectl apply -k manifests
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
components:
  - image
  # - warn # report what would happen, and deny or change nothing
  # - own-certificate # in place of cert-manager
  # - client-auth # answer only the API server; set that up first
  # - monitoring # a ServiceMonitor, alerts and a Grafana dashboard
  # - audit # Reports in each namespace, every hour
