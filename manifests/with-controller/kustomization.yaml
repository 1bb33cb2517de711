# kubectl apply -k manifests/crds && kubectl apply -k manifests/with-controller
# The webhook and `paasgate controller`, for a cluster without opr-paas.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: paasgate
resources:
  - ../base
  - rbac.yaml
  - tenant-roles.yaml
  - admission-policies.yaml
  - quota.yaml
  - certificate.yaml
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - network-policy.yaml
configMapGenerator:
  - name: paasgate-settings
    namespace: paasgate-system
    behavior: merge
    files:
      - settings.yaml
components:
  - ../image
  # - ../own-certificate # in place of cert-manager
  # - ../monitoring # a ServiceMonitor, alerts and a Grafana dashboard
  # - ../controller-monitoring # with that, alerts on the controller
