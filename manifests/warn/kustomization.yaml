# paasgate says what it would do, and denies and changes nothing, not even while it is down.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replacements:
  # The Pod webhook's policy is Ignore in every mode.
  - source:
      kind: MutatingWebhookConfiguration
      name: paasgate
      fieldPath: webhooks.0.failurePolicy
    targets:
      - select:
          kind: ValidatingWebhookConfiguration
          name: paasgate
        fieldPaths:
          - webhooks.*.failurePolicy
patches:
  - target: { kind: Deployment, name: paasgate }
    patch: |
      - { op: add, path: /spec/template/spec/containers/0/args/-, value: --warn }
  - target: { kind: CronJob, name: paasgate-audit }
    patch: |
      - { op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: --warn }
  # No Pod gets its group, so none may be held back for lack of it.
  - target:
      name: paasgate-hold
    patch: |
      $patch: delete
      kind: any
      metadata:
        name: any
