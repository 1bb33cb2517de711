# Saves the ages each day.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
  - cron-job.yaml
components:
  - ../../image
patches:
  # The saved ages now outlive retired Nodes, which must not fail a restore.
  - target: { kind: CronJob, name: paasgate-node-age }
    patch: |
      - { op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: '--ignore-not-found' }
