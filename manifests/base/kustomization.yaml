apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: paasgate
resources:
  - namespace.yaml
  - priority-quota.yaml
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
# An overlay's `namespace:` does not reach into a DNS name, an annotation or a CEL expression. Of kustomize's tools only
# `vars` runs after the last overlay, so it stays, though kustomize warns that it is deprecated.
vars:
  - name: PAASGATE_NAMESPACE
    objref: { apiVersion: v1, kind: ServiceAccount, name: paasgate }
    fieldref: { fieldPath: metadata.namespace }
configurations:
  - namespace-fields.yaml
