apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: paasgate
resources:
  - namespace.yaml
  - rbac.yaml
  - claim-policy.yaml
  - hold-policy.yaml
  - certificates.yaml
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - network-policy.yaml
  - webhooks.yaml
# paasgate reads its settings once. The generated name ends in their hash, so a change rolls the Pods.
configMapGenerator:
  - name: paasgate-settings
    namespace: paasgate-system
    files:
      - settings.yaml
